// Package cli is the command line: flags in, output and an exit code out.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/backends/pulumi"
	"github.com/platc/platc/internal/app/control"
	_ "github.com/platc/platc/internal/system/heapfloor" // for a quicker start
)

// version is set by the linker in a release.
var version string

// The groups in which help lists the commands.
const (
	groupWrite   = "write"
	groupDeploy  = "deploy"
	groupInspect = "inspect"
)

// readingCommands take stacks, and write nothing to them.
var readingCommands = []string{"check", "graph", "why", "render", "eval", "plan", "output", "status", "drift", "state", "history", "inventory"}

// Main runs the process's command line and gives its exit code.
func Main() int {
	if code, ran := pulumi.Main(); ran {
		return code
	}
	a := &app{in: os.Stdin, out: os.Stdout, errOut: os.Stderr, env: os.LookupEnv}
	ctx, stop := a.watchSignals()
	defer stop()
	return a.run(ctx, os.Args[1:])
}

func (a *app) run(ctx context.Context, args []string) int {
	defer a.close()
	root := newRootCommand(a)
	root.SetArgs(args)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// Cobra makes these checks only after this hook.
		err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started, a.reading = err == nil, slices.Contains(readingCommands, cmd.Name())
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		err = control.Usage(err)
	}
	a.report(cmd, err)
	if err != nil && ctx.Err() != nil {
		return exitInterrupted
	}
	return exitCode(err)
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "platc",
		Short: "Plan and apply the components that a platform's users have ordered",
		Long: `platc compiles a platform's YAML to one Pulumi stack for each user and stage, and plans and applies them.

STACKS is any number of user1/prod, user1, '*/prod' or '*/*'.`,
		Example: `  platc init demo && cd demo
  platc plan
  platc apply '*/dev'`,
		Version:       fmt.Sprintf("%s (Pulumi engine %s)", ownVersion(), pulumi.Version()),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.errOut)
	root.SetVersionTemplate("platc {{.Version}}\n")
	root.PersistentFlags().VarP((*nonEmpty)(&a.dir), "dir", "C", "The platform's folder, `DIR` (default: the nearest with a platform.yaml, upward)")
	_ = root.MarkPersistentFlagDirname("dir")

	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = id
			root.AddCommand(cmd)
		}
	}
	group(groupWrite, "Write the spec:",
		newInitCommand(a),
		newCatalogCommand(a),
		newOrderCommand(a),
		newResealCommand(a),
		newCheckCommand(a),
		newTestCommand(a),
		newRenderCommand(a),
		newEvalCommand(a),
		newSchemaCommand(a),
		newGraphCommand(a),
		newWhyCommand(a),
	)
	group(groupDeploy, "Deploy:",
		newPlanCommand(a),
		newShowCommand(a),
		newApplyCommand(a),
		newDestroyCommand(a),
		newImportCommand(a),
	)
	group(groupInspect, "Look and repair:",
		newOutputCommand(a),
		newStateCommand(a),
		newInventoryCommand(a),
		newStatusCommand(a),
		newHistoryCommand(a),
		newDriftCommand(a),
		newRecoverCommand(a),
		newPulumiCommand(a),
	)
	// Cobra's own answer to an unknown shell is its help and success, which a shell would then source.
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = "  source <(platc completion bash)"
		completion.RunE = func(*cobra.Command, []string) error {
			return control.Usagef("completion needs bash, zsh, fish or powershell")
		}
	}
	// Its help on an unknown command succeeds too.
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Example = "  platc help apply"
		help.Args = func(_ *cobra.Command, topic []string) error {
			_, _, err := root.Find(topic)
			return err
		}
	}
	return root
}

func ownVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return cmp.Or(version, "dev")
}
