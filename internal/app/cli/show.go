package cli

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/model/addr"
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
	options := view.Options{Style: a.style(a.out), Command: a.savedCommand(merged, o.files), Saved: len(o.files) == 1}
	return written(view.Plan(a.out, merged, o.format, options))
}

// A saved plan names a policy only in this message.
var liftedPolicy = regexp.MustCompile(`^--override lifts policy (\S+?),? `)

// savedCommand applies saved plans: one by its file, and several by their stacks, to which the view adds their digest.
// It is empty where no one command can.
func (a *app) savedCommand(p *plan.Plan, files []string) string {
	if len(p.Stacks) == 0 {
		return ""
	}
	first, verb := p.Stacks[0], "apply"
	if first.Destroy {
		verb = "destroy"
	}
	var stacks, lifted []string
	for _, s := range p.Stacks {
		// A report of drift has no digest, and a name that is no stack's could pass for a flag.
		if _, err := addr.ParseStack(s.Stack); err != nil || strings.HasPrefix(s.Stack, "-") || s.Digest == "" {
			return ""
		}
		if s.Destroy != first.Destroy || s.Refresh != first.Refresh || !slices.Equal(steeringWords(s), steeringWords(first)) {
			return ""
		}
		stacks = append(stacks, s.Stack)
		for _, n := range s.Notices {
			if flag := liftingFlag(n); flag != "" && !slices.Contains(lifted, flag) {
				lifted = append(lifted, flag)
			}
		}
	}
	words := a.invocation(verb)
	switch {
	case len(files) == 1:
		words = append(words, "--plan", files[0])
	case first.Refresh:
		words = append(append(words, stacks...), "--refresh")
	default:
		words = append(words, stacks...)
	}
	return strings.Join(append([]string{shellWords(append(words, steeringWords(first)...)...)}, lifted...), " ")
}

func steeringWords(s *plan.Stack) (words []string) {
	for _, flag := range plan.Flags(s.Steering) {
		for _, value := range flag.Values {
			words = append(words, flag.Name, value)
		}
	}
	return words
}

// liftingFlag is the flag that an apply needs again for a guard that the plan shows as lifted.
func liftingFlag(n plan.Notice) string {
	switch policy := liftedPolicy.FindStringSubmatch(n.Message); {
	case n.Level != plan.Lifted:
	case n.Kind == plan.KindPolicy && policy != nil:
		return shellWords("--override", policy[1])
	case n.Kind == "protect":
		return shellWords("--unprotect", n.Address)
	}
	return ""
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
