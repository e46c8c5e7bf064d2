package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/projection"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// valueOptions are those of the two commands that show values.
type valueOptions struct {
	format, orders string
	state          bool
}

func (o *valueOptions) flags(cmd *cobra.Command) {
	formatFlag(cmd, &o.format, "yaml", "json")
	ordersFlag(cmd, &o.orders)
	cmd.Flags().BoolVar(&o.state, "state", false, "Read the outputs of resources from what is deployed")
}

func newRenderCommand(a *app) *cobra.Command {
	var o valueOptions
	cmd := &cobra.Command{
		Use:   "render STACK [COMPONENT]",
		Short: "Show a stack's resources with their evaluated properties",
		Long:  "Shows what each resource would be sent. It runs nothing, needs no credentials, and masks secrets.",
		Example: `  platc render user1/prod
  platc render user1/prod airflow --state
  platc render user1/prod --format json`,
		Args:              needs("a stack, and perhaps a component", 1, 2),
		ValidArgsFunction: byPosition(a.completeStacks(), a.completeOrdered),
		RunE:              func(cmd *cobra.Command, args []string) error { return runRender(cmd.Context(), a, o, args) },
	}
	o.flags(cmd)
	return cmd
}

func newEvalCommand(a *app) *cobra.Command {
	var o valueOptions
	cmd := &cobra.Command{
		Use:   "eval STACK COMPONENT EXPRESSION",
		Short: "Show the value of an expression, as a component of a stack sees it",
		Long:  "Shows one value, whole. The expression may stand with or without ${…}. It runs nothing, needs no credentials, and masks secrets.",
		Example: `  platc eval user1/prod airflow params
  platc eval user1/prod airflow 'locals.host.split(".")'
  platc eval user1/prod airflow resources.identity.result --state`,
		Args:              needs("a stack, a component and an expression", 3, 3),
		ValidArgsFunction: byPosition(a.completeStacks(), a.completeOrdered),
		RunE:              func(cmd *cobra.Command, args []string) error { return runEval(cmd.Context(), a, o, args) },
	}
	o.flags(cmd)
	return cmd
}

// project evaluates the stack that args name first, and finds the component that they name next, if any.
func (a *app) project(ctx context.Context, o valueOptions, args []string) (s *projection.Projection, component addr.Address, err error) {
	program, err := a.program(args[0], o.orders)
	if err != nil {
		return nil, component, err
	}
	if len(args) > 1 {
		if component, err = projection.Component(program, args[1]); err != nil {
			return nil, component, control.Usage(err)
		}
	}
	var deployed projection.Deployed
	if o.state {
		if deployed, err = a.platform.Deployed(ctx, program); err != nil {
			return nil, component, err
		}
		if len(deployed.Instances) == 0 {
			a.warn("nothing of %s is deployed", program.Stack)
		}
	}
	s, err = projection.Make(program, deployed)
	return s, component, err
}

func runRender(ctx context.Context, a *app, o valueOptions, args []string) error {
	s, component, err := a.project(ctx, o, args)
	if err != nil {
		return err
	}
	resources := s.Render(component)
	if slices.ContainsFunc(resources, func(r projection.Rendered) bool { return r.Unchecked }) {
		a.warn("only a provider's schema says which properties are secret, so all are masked where it could not be had; `platc check` says why")
	}
	if o.format == "json" {
		return a.writeJSON(struct {
			FormatVersion int                   `json:"formatVersion"`
			Stack         string                `json:"stack"`
			Resources     []projection.Rendered `json:"resources"`
		}{1, s.Program.Stack.String(), resources})
	}
	var text strings.Builder
	entry := func(key string, v value.Value) value.Value { return value.Map(map[string]value.Value{key: v}) }
	for _, r := range resources {
		// YAML is written with sorted keys, and the type reads best first.
		text.WriteString(compiler.YAML(entry(r.Address, entry("type", value.String(r.Type)))))
		rest := entry("properties", r.Properties)
		if r.Properties.IsNull() {
			rest = entry("waitsFor", value.String(cmp.Or(strings.Join(r.WaitsFor, ", "), "a sealed param or an unset variable")))
		}
		_, body, _ := strings.Cut(compiler.YAML(entry("resource", rest)), "\n")
		text.WriteString(body)
	}
	if len(resources) == 0 {
		text.WriteString("{}\n")
	}
	return a.writeLines(text.String())
}

func runEval(ctx context.Context, a *app, o valueOptions, args []string) error {
	s, component, err := a.project(ctx, o, args)
	if err != nil {
		return err
	}
	text := args[2]
	if !strings.Contains(text, "${") {
		text = "${" + text + "}"
	}
	v, _, err := s.Values.Eval(component, &spec.Node{Value: value.String(text), At: diag.Span{File: "the expression"}})
	if err != nil {
		return err
	}
	switch v = s.Masker()(v); {
	case o.format == "json":
		return a.writeJSON(v.Revealed())
	case v.Kind() == value.KindString:
		return a.writeLines(strings.TrimSuffix(v.Text(), "\n") + "\n")
	}
	return a.writeLines(compiler.YAML(v))
}

// writeLines writes text as it is to a file or a pipe, and keeps it from steering a terminal.
func (a *app) writeLines(text string) error {
	if _, seen := terminal(a.out); seen {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = view.Escape(line)
		}
		text = strings.Join(lines, "\n")
	}
	_, err := fmt.Fprint(a.out, text)
	return written(err)
}

func (a *app) completeOrdered(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return a.complete(func(w *workspace.Workspace) (names []string) {
		if stack, err := w.One(args[0]); err == nil {
			for _, c := range w.Catalog.Components(stack) {
				names = append(names, c.Name)
			}
		}
		return names
	})(cmd, args, typed)
}
