package cli

import (
	"bytes"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/model/plan"
)

type showOptions struct {
	files  []string
	format string
}

func newShowCommand(a *app) *cobra.Command {
	var o showOptions
	cmd := &cobra.Command{
		Use:   "show FILE...",
		Short: "Render saved plans, merged into one",
		Example: `  platc show plan.json --format html > plan.html
  platc show shard-*.json --format json > plan.json`,
		Args:              needs("a FILE that `plan --out` wrote", 1, -1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(_ *cobra.Command, args []string) error {
			o.files = args
			return runShow(a, o)
		},
	}
	formatFlag(cmd, &o.format, planFormats...)
	return cmd
}

func runShow(a *app, o showOptions) error {
	plans := make([]*plan.Plan, len(o.files))
	for i, file := range o.files {
		var err error
		if plans[i], err = loadPlan(file); err != nil {
			return err
		}
	}
	merged, err := plan.Merge(plans...)
	if err != nil {
		return control.Usage(err)
	}
	// A saved plan does not know the flags that it was made with, so it cannot say what applies it.
	return a.writePlan(merged, o.format, "")
}

func loadPlan(file string) (*plan.Plan, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, control.Usage(err)
	}
	defer f.Close()
	p, err := plan.Read(f)
	if err != nil {
		return nil, control.Usagef("%s: %v", file, err)
	}
	return p, nil
}

func savePlan(file string, p *plan.Plan) error {
	var content bytes.Buffer
	err := view.Plan(&content, p, "json", view.Options{})
	if err == nil {
		err = os.WriteFile(file, content.Bytes(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("saving the plan: %w", err)
	}
	return nil
}
