package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/starter"
	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/app/workspace"
)

type resealOptions struct {
	stacks []string
	orders string
}

func newResealCommand(a *app) *cobra.Command {
	var o resealOptions
	cmd := &cobra.Command{
		Use:   "reseal [STACKS]",
		Short: "Seal the sealed params again, to the recipients that platform.yaml has now",
		Long: `Edits the users' files, with a key from PLATC_AGE_KEY_FILE that opens the old texts. It writes nothing unless it can open them all.

The values stay the same, so no plan changes.`,
		Example: `  PLATC_AGE_KEY_FILE=~/old.key platc reseal
  platc reseal '*/prod'`,
		ValidArgsFunction: a.completeStacks(),
		RunE: func(_ *cobra.Command, args []string) error {
			o.stacks = args
			return runReseal(a, o)
		},
	}
	ordersFlag(cmd, &o.orders)
	return cmd
}

func runReseal(a *app, o resealOptions) error {
	w, err := a.open(workspace.Options{Orders: o.orders, CheckOnly: true})
	if err != nil {
		return err
	}
	stacks, err := w.Select(o.stacks)
	if err != nil {
		return err
	}
	resealed, err := w.Reseal(stacks, a.platform.Keys)
	if err != nil {
		fmt.Fprint(a.errOut, "Nothing was written.\n\n")
		return err
	}
	for _, file := range sortedKeys(resealed.Files) {
		if err := starter.Save(resealed.Dir, file, resealed.Files[file]); err != nil {
			return err
		}
	}
	var text strings.Builder
	for _, place := range resealed.Moved {
		fmt.Fprintf(&text, "  %s\n", place)
	}
	fmt.Fprintf(&text, "Resealed %s in %s", report.Count(len(resealed.Moved), "value"), report.Count(len(resealed.Files), "file"))
	if resealed.Current > 0 {
		fmt.Fprintf(&text, "; %d had the right recipients already", resealed.Current)
	}
	_, err = fmt.Fprintf(a.out, "%s.\n", &text)
	return written(err)
}
