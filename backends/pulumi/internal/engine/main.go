package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/backend"
	login "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi/backend"
	"github.com/pulumi/pulumi/pkg/v3/cmd/pulumi/cancel"
	"github.com/pulumi/pulumi/pkg/v3/cmd/pulumi/cmd"
	"github.com/pulumi/pulumi/pkg/v3/cmd/pulumi/config"
	"github.com/pulumi/pulumi/pkg/v3/cmd/pulumi/hints"
	"github.com/pulumi/pulumi/pkg/v3/cmd/pulumi/operations"
	"github.com/pulumi/pulumi/pkg/v3/cmd/pulumi/org"
	stackcmd "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi/stack"
	statecmd "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi/state"
	"github.com/pulumi/pulumi/pkg/v3/cmd/pulumi/whoami"
	pkgworkspace "github.com/pulumi/pulumi/pkg/v3/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/cmdutil"
	"github.com/pulumi/pulumi/sdk/v3/go/common/version"
	"github.com/spf13/cobra"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/launch"
)

// hiddenCommand is the first argument with which platc starts itself as Pulumi's CLI.
const hiddenCommand = "__pulumi"

// Main plays the parts for which platc starts its own executable: the built-in provider as a plugin,
// Pulumi's CLI, and the plugins' watchdog. A program calls it first, and exits with the code if it ran.
func Main() (code int, ran bool) {
	switch {
	case launch.Main():
		return 0, true
	case strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == builtinPlugin:
		if err := builtin.Main(); err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			return 1, true
		}
		return 0, true
	case len(os.Args) > 1 && os.Args[1] == hiddenCommand:
		return runPulumi(os.Args[2:]), true
	}
	return 0, false
}

func runPulumi(args []string) int {
	version.Version = Version()
	var color string
	root := &cobra.Command{
		Use:               "pulumi",
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(*cobra.Command, []string) error { return cmdutil.SetGlobalColorization(color) },
	}
	flags := root.PersistentFlags()
	flags.StringVar(&color, "color", "auto", "Use colours: always, never, raw or auto")
	flags.BoolVar(&cmdutil.DisableInteractive, "non-interactive", false, "Never prompt")
	flags.BoolVar(&backend.DisableIntegrityChecking, "disable-integrity-checking", false, "Accept a state that is inconsistent")
	advice := hints.New()
	root.AddCommand(
		operations.NewUpCmd(advice),
		operations.NewPreviewCmd(advice),
		operations.NewRefreshCmd(advice),
		operations.NewDestroyCmd(advice),
		stackcmd.NewStackCmd(),
		statecmd.NewStateCmd(),
		config.NewConfigCmd(pkgworkspace.Instance),
		cancel.NewCancelCmd(pkgworkspace.Instance),
		org.NewOrgCmd(),
		whoami.NewWhoAmICmd(pkgworkspace.Instance, login.DefaultLoginManager),
	)
	root.SetArgs(args)
	if err := root.Execute(); err != nil {
		cmd.DisplayErrorMessage(root.Context(), err, os.Stderr)
		return cmd.ExitCodeFor(err)
	}
	return 0
}
