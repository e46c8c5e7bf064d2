package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/starter"
)

func newInitCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a small working platform",
		Long:  "Writes a platform that needs no cloud account, with schemas for your editor. It never overwrites a file.",
		Example: `  platc init demo
  platc -C demo apply user1/dev`,
		Args: needs("one folder", 0, 1),
		ValidArgsFunction: byPosition(func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		}),
		RunE: func(_ *cobra.Command, args []string) error { return runInit(a, strings.Join(args, "")) },
	}
}

func runInit(a *app, dir string) error {
	if !filepath.IsAbs(dir) {
		dir = cmp.Or(filepath.Join(a.dir, dir), ".")
	}
	names, err := starter.Init(dir)
	if taken, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrExist) {
		return control.Usagef("%s is there already, so nothing was written; name a new folder", taken.Path)
	} else if err != nil {
		return err
	}
	enter := "  cd " + shellWords(dir) + "\n"
	if dir == "." {
		enter = ""
	}
	_, err = fmt.Fprintf(a.out, `Wrote:
  %s

Next:
%s  platc test
  platc plan
  platc apply user1/dev
  platc order user1/dev database size=20
`, strings.Join(names, "\n  "), enter)
	return err
}
