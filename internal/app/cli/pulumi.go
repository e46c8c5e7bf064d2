package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
)

type pulumiOptions struct {
	stack, message string
	args           []string
}

func newPulumiCommand(a *app) *cobra.Command {
	var o pulumiOptions
	cmd := &cobra.Command{
		Use:   "pulumi STACK -- ARGS",
		Short: "Run one of Pulumi's stack, state and cancel commands on a stack",
		Example: `  platc pulumi user1/prod -- stack export > backup.json
  platc pulumi user1/prod -- stack history
  platc pulumi user1/prod -- state --help`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || cmd.ArgsLenAtDash() != 1 {
				return errors.New("pulumi needs one STACK, then --, then Pulumi's own arguments")
			}
			return nil
		},
		ValidArgsFunction: byPosition(a.completeStacks()),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.stack, o.args = args[0], args[1:]
			return runPulumi(cmd.Context(), a, o)
		},
	}
	messageFlag(cmd, &o.message)
	return cmd
}

func runPulumi(ctx context.Context, a *app, o pulumiOptions) error {
	name, stack, err := a.openStack(ctx, o.stack)
	if err != nil {
		return err
	}
	a.writing.Store(true)
	code, err := a.repair(name, stack, o.message).Pulumi(ctx, o.args, a.in, a.out, a.errOut)
	if err != nil {
		return inStack(name, err)
	}
	// Pulumi's own codes would read as platc's.
	if code != 0 {
		return silent(exitFailed)
	}
	return nil
}
