package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/explain"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/app/workspace"
)

func newWhyCommand(a *app) *cobra.Command {
	var orders string
	cmd := &cobra.Command{
		Use:   "why STACK A [B]",
		Short: "Say why something exists and what it waits for, or why it comes after another",
		Long: `Says why A exists and what it waits for. With B, gives the path that puts A after B. It reads no state.

Each may be a component (vm), a resource (vm.disks), an instance ('vm.disks[data]') or a value (vm.params.size).`,
		Example: `  platc why user1/prod airflow.diagnostics
  platc why user1/prod airflow.deployment namespace`,
		Args:              needs("a stack and one or two addresses", 2, 3),
		ValidArgsFunction: byPosition(a.completeStacks(), a.completeSubjects, a.completeSubjects),
		RunE:              func(_ *cobra.Command, args []string) error { return runWhy(a, args[0], orders, args[1:]) },
	}
	ordersFlag(cmd, &orders)
	return cmd
}

func runWhy(a *app, stack, orders string, subjects []string) error {
	program, err := a.program(stack, orders)
	if err != nil {
		return err
	}
	var answer explain.Answer
	if len(subjects) == 1 {
		answer, err = explain.Why(program, a.platform.Workspace.Platform, subjects[0])
	} else {
		answer, err = explain.Order(program, a.platform.Workspace.Platform, subjects[0], subjects[1])
	}
	if err != nil {
		return control.Usage(err)
	}
	return a.writeAnswer(answer)
}

func (a *app) writeAnswer(answer explain.Answer) error {
	var text strings.Builder
	fmt.Fprintln(&text, view.Escape(answer.Summary))
	for _, section := range answer.Sections {
		fmt.Fprintf(&text, "\n%s\n", view.Escape(section.Title))
		rows := make([][]string, len(section.Rows))
		for i, row := range section.Rows {
			rows[i] = append([]string{""}, row...) // an empty column indents the rest
		}
		_ = view.Table(&text, nil, rows, a.style(a.out))
	}
	_, err := io.WriteString(a.out, text.String())
	return written(err)
}

func (a *app) completeSubjects(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return a.complete(func(w *workspace.Workspace) []string {
		if stack, err := w.One(args[0]); err == nil {
			if program, _ := w.Bind(stack); program != nil {
				return explain.Subjects(program)
			}
		}
		return nil
	})(cmd, args, typed)
}
