package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/diag"
)

type checkOptions struct {
	stacks         []string
	format, orders string
	combinations   bool
	limit          int
	seed           uint64
}

// mostOrders is how many orders --combinations tries of components that mention each other: all sets of twelve.
const mostOrders = 4096

func newCheckCommand(a *app) *cobra.Command {
	o := checkOptions{limit: mostOrders}
	cmd := &cobra.Command{
		Use:   "check [STACKS]",
		Short: "Find every mistake in the spec, without state or credentials",
		Example: `  platc check
  platc check user1 --format json
  platc check --combinations     # also every order that nobody has placed yet
  platc check --format github    # annotates a pull request`,
		ValidArgsFunction: a.completeStacks(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !o.combinations && (cmd.Flags().Changed("limit") || cmd.Flags().Changed("seed")) {
				return control.Usagef("--limit and --seed go with --combinations")
			}
			o.stacks = args
			return runCheck(cmd.Context(), a, o)
		},
	}
	formatFlag(cmd, &o.format, "text", "json", "github")
	ordersFlag(cmd, &o.orders)
	cmd.Flags().BoolVar(&o.combinations, "combinations", false, "Also check every order that a user might place, in every stage and version")
	cmd.Flags().Var((*count)(&o.limit), "limit", "Try at most this many orders of components that mention each other")
	cmd.Flags().Uint64Var(&o.seed, "seed", 1, "Choose the orders past the limit with the seed `N`")
	return cmd
}

func runCheck(ctx context.Context, a *app, o checkOptions) error {
	problems, checked, err := findProblems(ctx, a, o)
	if early, ok := errors.AsType[diag.List](err); ok {
		problems = early
	} else if err != nil {
		return err
	}
	switch o.format {
	case "json":
		err = diag.RenderJSON(a.out, problems)
	case "github":
		err = diag.RenderGitHub(a.out, problems, a.repositoryPaths(o.orders))
	default:
		if problems.HasErrors() {
			return problems
		}
		_ = a.diagnose(a.errOut, problems)
		_, err = fmt.Fprintf(a.out, "No mistakes in %s.\n", checked)
	}
	if err == nil && problems.HasErrors() {
		return silent(exitUsage)
	}
	return err
}

// findProblems also says in words how much it has checked.
func findProblems(ctx context.Context, a *app, o checkOptions) (problems diag.List, checked string, err error) {
	if _, err := a.open(workspace.Options{Orders: o.orders, CheckOnly: true}); err != nil {
		return nil, "", err
	}
	problems, stacks, err := a.platform.Check(ctx, o.stacks)
	if checked = report.Count(stacks, "stack"); err != nil || !o.combinations {
		return problems, checked, err
	}
	problems, orders, err := a.platform.Workspace.CheckCombinations(ctx, problems, o.limit, o.seed)
	return problems, checked + " and " + report.Count(orders, "possible order"), err
}

// repositoryPaths names each file from the root of its own repository, since the orders may be in another checkout.
func (a *app) repositoryPaths(orders string) func(string) string {
	platformDir, ordersDir := "", inRepository(orders, orders)
	if a.platform != nil {
		platformDir = inRepository(a.platform.Workspace.Root, a.dir)
	}
	return func(file string) string {
		if orders != "" && path.Dir(file) == path.Clean(filepath.ToSlash(orders)) {
			return path.Join(ordersDir, path.Base(file))
		}
		if below, ok := strings.CutPrefix(file, path.Clean(filepath.ToSlash(orders))+"/"); ok && orders != "" {
			return path.Join(ordersDir, below)
		}
		return path.Join(platformDir, file)
	}
}

// inRepository is a folder as seen from the root of its git repository, or as typed if it is in none.
func inRepository(dir, typed string) string {
	dir, _ = filepath.Abs(dir)
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, ".git")); err == nil {
			typed, _ = filepath.Rel(at, dir)
			break
		}
	}
	return filepath.ToSlash(typed)
}
