package cli

import "github.com/spf13/cobra"

func newDestroyCommand(a *app) *cobra.Command {
	cmd := withApplyFlags(a, applyOptions{planning: planning{destroy: true}}, &cobra.Command{
		Use:   "destroy STACKS",
		Short: "Plan, ask, and remove everything in the stacks",
		Long: `Plan, ask, and remove everything in the stacks: readers before what they read, and later stages first.

A stack that no user file names is destroyed only by its own name, never by a wildcard.`,
		Example: `  platc destroy user1/dev
  platc destroy '*/dev' --yes
  platc destroy user1/prod --override no-database-loss --unprotect database.server`,
	})
	_ = cmd.Flags().MarkHidden("changed-since")
	_ = cmd.Flags().MarkHidden("changed")
	return cmd
}
