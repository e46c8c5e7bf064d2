package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

type inventoryOptions struct {
	selection
	components []string
	format     string
}

// deployment is one component in one stack, as the stack's state has it.
type deployment struct {
	Stack     string    `json:"stack"`
	User      string    `json:"user"`
	Stage     string    `json:"stage"`
	Name      string    `json:"name"`
	Component string    `json:"component"`
	Version   string    `json:"version"`
	Applied   time.Time `json:"applied,omitzero"`
	Complete  bool      `json:"complete"`
	Orphan    bool      `json:"orphan"`
	// LeftOut means that the stack's last apply left this component as it was.
	LeftOut bool `json:"leftOut"`
	// Params is null where no apply has recorded them.
	Params value.Value `json:"params"`
	// unfinished means that the stack's last apply did not reach its end.
	unfinished bool
}

func newInventoryCommand(a *app) *cobra.Command {
	var o inventoryOptions
	cmd := &cobra.Command{
		Use:   "inventory [STACKS]",
		Short: "List who runs which component, at which version and with which params",
		Long:  `Lists what the stacks' last applies have deployed, whatever the order files say now. It needs no key, and shows no secret.`,
		Example: `  platc inventory
  platc inventory '*/prod' --component database@2
  platc inventory --format csv > inventory.csv`,
		ValidArgsFunction: a.completeStacks(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("component") && len(o.components) == 0 {
				return control.Usagef("--component is empty")
			}
			o.stacks = args
			return runInventory(cmd.Context(), a, o)
		},
	}
	cmd.Flags().StringSliceVar(&o.components, "component", nil, "Keep the components `C,…`, each a name in the catalog, NAME@V or an ordered name")
	_ = cmd.RegisterFlagCompletionFunc("component", a.completeVersions())
	o.jobsFlag(cmd)
	ordersFlag(cmd, &o.orders)
	formatFlag(cmd, &o.format, "text", "json", "csv")
	return cmd
}

func runInventory(ctx context.Context, a *app, o inventoryOptions) error {
	return a.showStored(ctx, o.selection, func(stored []fleet.Stored) error {
		var all []deployment
		for _, s := range stored {
			all = append(all, deploymentsOf(s)...)
		}
		kept, err := a.keepComponents(all, o.components)
		if err != nil {
			return err
		}
		switch o.format {
		case "json":
			return a.writeJSON(struct {
				FormatVersion int          `json:"formatVersion"`
				Deployments   []deployment `json:"deployments"`
			}{1, append([]deployment{}, kept...)})
		case "csv":
			return written(view.CSV(a.out, inventorySheet(kept)))
		}
		if len(kept) == 0 {
			fmt.Fprintln(a.errOut, "Nothing of that is deployed.")
			return nil
		}
		return written(view.Table(a.out, []string{"STACK", "NAME", "COMPONENT", "VERSION", "STATE", "PARAMS"}, inventoryRows(kept), a.style(a.out)))
	})
}

// deploymentsOf lists the ordered components of a stack and those that they include, by name.
func deploymentsOf(s fleet.Stored) (found []deployment) {
	history := s.Status.History
	components := map[string]backends.Component{}
	maps.Copy(components, history.Components)
	maps.Copy(components, history.Included)
	for _, name := range sortedKeys(components) {
		c := components[name]
		params, _ := value.ParseJSON(c.Params) // null where there are none
		found = append(found, deployment{
			Stack: s.String(), User: s.User, Stage: s.Stage, Name: strings.TrimSuffix(name, "/"), Component: c.Kind, Version: cmp.Or(c.Version, words.DefaultVersion),
			Applied: history.Applied, Complete: history.Program != "", Orphan: s.Orphan, Params: params,
			LeftOut: slices.Contains(history.LeftOut, change.ComponentOf(name)), unfinished: history.Program == "" && len(history.LeftOut) == 0,
		})
	}
	return found
}

// names are those by which --component picks it.
func (d deployment) names() []string {
	return []string{d.Name, d.Component, d.Component + "@" + d.Version}
}

// keepComponents refuses a name that neither a state nor the spec has, so that a typo does not read as "nobody runs it".
func (a *app) keepComponents(all []deployment, wanted []string) ([]deployment, error) {
	if len(wanted) == 0 {
		return all, nil
	}
	known := map[string]bool{}
	for _, d := range all {
		for _, name := range d.names() {
			known[name] = true
		}
	}
	for _, c := range a.platform.Workspace.Versions() {
		known[c.Name.Text], known[c.Name.Text+"@"+cmp.Or(c.Version, words.DefaultVersion)] = true, true
	}
	for _, name := range wanted {
		if known[name] {
			continue
		}
		unknown := fmt.Sprintf("--component: neither the catalog nor these stacks have %q", name)
		if meant, ok := diag.Closest(name, sortedKeys(known)); ok {
			unknown += "; did you mean " + meant + "?"
		}
		return nil, control.Usage(errors.New(unknown))
	}
	return slices.DeleteFunc(all, func(d deployment) bool {
		return !slices.ContainsFunc(d.names(), func(name string) bool { return slices.Contains(wanted, name) })
	}), nil
}

func (d deployment) state() string {
	return cmp.Or(strings.Join(holding([]note{{d.unfinished, "unfinished"}, {d.LeftOut, "left out"}, {d.Orphan, "no user file"}}), ", "), "applied")
}

func inventoryRows(deployments []deployment) (rows [][]string) {
	for _, d := range deployments {
		var params []string
		for _, name := range d.Params.Keys() {
			text := oneLine(d.Params.Get(name).Revealed())
			if d.Params.Get(name).Kind() == value.KindString && (text == "" || strings.ContainsAny(text, ` "`)) {
				text = strconv.Quote(text)
			}
			params = append(params, name+"="+text)
		}
		if d.Params.IsNull() {
			params = []string{"(not recorded yet)"}
		}
		rows = append(rows, []string{d.Stack, d.Name, d.Component, d.Version, d.state(), strings.Join(params, " ")})
	}
	return rows
}

// inventorySheet has a header, and a column for each name of a param.
func inventorySheet(deployments []deployment) [][]value.Value {
	named := map[string]bool{}
	for _, d := range deployments {
		for _, name := range d.Params.Keys() {
			named[name] = true
		}
	}
	params := sortedKeys(named)
	cells := func(texts ...string) (row []value.Value) {
		for _, text := range texts {
			row = append(row, value.String(text))
		}
		return row
	}
	header := cells("stack", "user", "stage", "name", "component", "version", "state", "applied")
	for _, name := range params {
		header = append(header, value.String("params."+name))
	}
	sheet := [][]value.Value{header}
	for _, d := range deployments {
		applied := ""
		if !d.Applied.IsZero() {
			applied = d.Applied.UTC().Format(time.RFC3339)
		}
		row := cells(d.Stack, d.User, d.Stage, d.Name, d.Component, d.Version, d.state(), applied)
		for _, name := range params {
			param := d.Params.Get(name)
			if param.Kind() == value.KindList || param.Kind() == value.KindMap {
				param = value.String(oneLine(param.Revealed()))
			}
			row = append(row, param)
		}
		sheet = append(sheet, row)
	}
	return sheet
}
