package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/migration"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/words"
	"github.com/platc/platc/spec"
)

type importOptions struct {
	planning
	from, mapFile, out string
	ids                []string
	yes                bool
}

func newImportCommand(a *app) *cobra.Command {
	var o importOptions
	cmd := &cobra.Command{
		Use:   "import STACK [ADDRESS=ID…]",
		Short: "Bring objects that exist into a stack, and change none of them",
		Long: `Bring objects that exist into a stack, and change none of them.

With --from it copies them from another tool's state. With ADDRESS=ID it reads each from its provider.
With neither, it takes over the stack that a Pulumi program has under the same name in platc's store.`,
		Example: `  platc import user1/prod --from export.json
  platc import user1/prod --from export.json --out map.yaml
  platc import user1/prod --from export.json --map map.yaml --yes
  platc import user1/prod database.server=db-4711`,
		Args:              needs("one STACK, such as user1/prod", 1, -1),
		ValidArgsFunction: byPosition(a.completeStacks()),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.stacks, o.ids = args[:1], args[1:]
			return runImport(cmd.Context(), a, o)
		},
	}
	textFlag(cmd, &o.from, "from", "Copy the objects of the state in `FILE`")
	textFlag(cmd, &o.mapFile, "map", "Take the addresses that `MAP` gives")
	textFlag(cmd, &o.out, "out", "Write the matching to `MAP`, and import nothing")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "Go ahead without asking")
	messageFlag(cmd, &o.message)
	lockTimeoutFlag(cmd, &o.lockTimeout)
	cmd.MarkFlagsMutuallyExclusive("out", "yes")
	return cmd
}

func runImport(ctx context.Context, a *app, o importOptions) error {
	source, err := o.source()
	if err != nil {
		return err
	}
	f, err := a.openFleet(o.selection)
	if err != nil {
		return err
	}
	var shown *deploy.Import
	run := control.Import{Request: o.request(a), Source: source, Unasked: o.yes, Busy: a.showProgress, Show: func(found *deploy.Import) error {
		shown = found
		return a.showImport(found, o.out)
	}}
	if o.out == "" {
		run.Approve = func(ctx context.Context, found *deploy.Import) error { return a.approveImport(ctx, found, o.yes) }
	}
	advice, err := run.Run(ctx, f)
	switch {
	case o.out != "" && shown != nil && len(shown.Matches) > 0 && err != nil && control.Classify(err) == control.Refused:
		// The map is what was asked for, and the way to mend this.
		a.report(nil, err)
		return nil
	case err != nil || o.out != "" || shown.Plan == nil:
		return err
	}
	fmt.Fprintf(a.out, "\n%s: %s imported.\n", shown.Plan.Stack, report.Count(shown.Count, "object"))
	for _, line := range advice {
		fmt.Fprintln(a.out, view.Escape(line))
	}
	return nil
}

// addressAndID ends an address at the first equals sign outside a key, since both a key and an id may hold one.
var addressAndID = regexp.MustCompile(`(?s)^([^=\[]+(?:\[.*?\])?)=(.+)$`)

func (o importOptions) source() (request migration.Request, err error) {
	if len(o.ids) > 0 && o.from+o.mapFile+o.out != "" {
		return request, control.Usagef("ADDRESS=ID does not go with --from, --map or --out")
	}
	request.IDs = map[string]string{}
	for i, text := range o.ids {
		parts := addressAndID.FindStringSubmatch(text)
		if parts == nil {
			// An id may be a password, so it is not repeated.
			return request, control.Usagef("argument %d is not ADDRESS=ID; a file goes after --from", i+2)
		}
		if request.IDs[parts[1]] != "" {
			return request, control.Usagef("%s is given twice", parts[1])
		}
		request.IDs[parts[1]] = parts[2]
	}
	if request.File = o.from; o.from != "" {
		if request.Content, err = os.ReadFile(o.from); err != nil {
			return request, control.Usage(err)
		}
		from, _ := os.Stat(o.from)
		if out, _ := os.Stat(o.out); os.SameFile(from, out) {
			return request, control.Usagef("--out would write over the source")
		}
	}
	if o.mapFile == "" {
		return request, nil
	}
	content, err := os.ReadFile(o.mapFile)
	if err != nil {
		return request, control.Usage(err)
	}
	pairs, problems := spec.ReadPairs(o.mapFile, content)
	for _, p := range pairs {
		request.Map = append(request.Map, migration.Choice{From: p[0].Text, FromAt: p[0].At, To: p[1].Text, ToAt: p[1].At})
	}
	return request, problems.Err()
}

func (a *app) showImport(found *deploy.Import, out string) error {
	if len(found.Matches) == 0 {
		if found.Objection == nil {
			fmt.Fprintln(a.out, "The source has no objects, so there is nothing to import.")
		}
		return nil
	}
	updates := updatesOf(found.Plan)
	var rows [][]string
	for _, m := range found.Matches {
		rows = append(rows, []string{cmp.Or(m.From, "-"), cmp.Or(m.To, "-"), m.Note + updates[m.To]})
	}
	if err := view.Table(a.out, []string{"FROM", "TO", "MATCH"}, rows, a.style(a.out)); err != nil {
		return written(err)
	}
	if found.Plan != nil {
		a.warnOfImported(found)
		fmt.Fprintf(a.out, "\n%s to import. After that, the plan has %s.\n", report.Count(found.Count, "object"), found.Plan.Counts())
	} else if found.Objection == nil {
		fmt.Fprintln(a.out, "\nThere is nothing to import.")
	}
	if out == "" {
		return nil
	}
	if err := os.WriteFile(out, mapOf(found.Matches), 0o644); err != nil {
		return err
	}
	fmt.Fprintf(a.out, "Wrote %s, and imported nothing. Edit it, and give it back with --map.\n", view.Escape(out))
	return nil
}

// warnOfImported gives the plan's warnings about secrets now, since it is the import that stores them.
func (a *app) warnOfImported(found *deploy.Import) {
	for _, n := range found.Plan.Notices {
		if n.Kind == plan.KindSecret && slices.ContainsFunc(found.Matches, func(m migration.Match) bool { return m.To == n.Address }) {
			a.warn("%s", n.Message)
		}
	}
}

// updatesOf says, by address, what the next apply changes in an object.
func updatesOf(s *plan.Stack) map[string]string {
	updates := map[string]string{}
	if s == nil {
		return nil
	}
	for _, component := range s.Components {
		for _, c := range component.Changes {
			var paths []string
			for _, diff := range c.Diff {
				paths = append(paths, diff.Path)
			}
			if c.Action == plan.Update {
				updates[c.Address] = "; the next apply updates " + cmp.Or(words.Few(paths, 5), "it")
			}
		}
	}
	return updates
}

var plainInYAML = regexp.MustCompile(`^[A-Za-z][\w./:\[\]-]*[\w\]]$`)

func mapOf(matches []migration.Match) []byte {
	quoted := func(text string) string {
		if text == "" || plainInYAML.MatchString(text) {
			return text
		}
		return strconv.Quote(text)
	}
	var lines []string
	for _, m := range matches {
		lines = append(lines, strings.TrimSpace(quoted(m.From)+": "+quoted(m.To))+"   # "+view.Escape(m.Note)+"\n")
	}
	return []byte("# OLD: ADDRESS imports an object there, and OLD: forget leaves it out. Without a value, platc matches it.\n" + strings.Join(lines, ""))
}

func (a *app) approveImport(ctx context.Context, found *deploy.Import, yes bool) (err error) {
	if !yes && !a.interactive() {
		return deploy.Refusef("nothing was imported: it is not approved\n  help: run it on a terminal, or add --yes")
	}
	if !yes {
		prompt := fmt.Sprintf("Import %s into %s? Type yes to go on:", report.Count(found.Count, "object"), found.Plan.Stack)
		if yes, err = view.Confirm(ctx, a.in, a.errOut, prompt, "yes"); !yes {
			return cmp.Or(err, deploy.Refusef("the import was declined"))
		}
	}
	a.writing.Store(true)
	return nil
}
