package cli

import (
	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/explain"
	"github.com/platc/platc/internal/app/view"
)

type graphOptions struct {
	stack, format, orders string
	teardown              bool
}

func newGraphCommand(a *app) *cobra.Command {
	var o graphOptions
	cmd := &cobra.Command{
		Use:   "graph STACK",
		Short: "Draw the order in which a stack is created, or deleted",
		Long:  "Draws a stack's resources, lookups, providers and waits, and what each comes after. It reads no state.",
		Example: `  platc graph user1/prod
  platc graph user1/prod --teardown
  platc graph user1/prod --format svg > prod.svg`,
		Args:              needs("one stack", 1, 1),
		ValidArgsFunction: byPosition(a.completeStacks()),
		RunE: func(_ *cobra.Command, args []string) error {
			o.stack = args[0]
			return runGraph(a, o)
		},
	}
	formatFlag(cmd, &o.format, "text", "dot", "mermaid", "svg")
	ordersFlag(cmd, &o.orders)
	cmd.Flags().BoolVar(&o.teardown, "teardown", false, "Show the order of deletes")
	return cmd
}

func runGraph(a *app, o graphOptions) error {
	program, err := a.program(o.stack, o.orders)
	if err != nil {
		return err
	}
	title, draw := program.Stack.String(), explain.Picture
	if o.teardown {
		title, draw = title+" teardown", explain.Teardown
	}
	return view.Graph(a.out, title, draw(program), o.format, a.style(a.out))
}
