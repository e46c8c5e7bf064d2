package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/recorded"
	"github.com/platc/platc/internal/model/value"
)

type stateOptions struct {
	stack, address, format string
	showSecrets            bool
}

// storedObject is the JSON form of a recorded.Object.
type storedObject struct {
	Address    string `json:"address"`
	Type       string `json:"type"`
	ID         any    `json:"id"`
	Properties any    `json:"properties"`
	Outputs    any    `json:"outputs"`
	Protected  bool   `json:"protected"`
	Retained   bool   `json:"retained"`
	Adopted    bool   `json:"adopted"`
	Tainted    bool   `json:"tainted"`
	Outgoing   bool   `json:"awaitsDelete"`
}

func newStateCommand(a *app) *cobra.Command {
	var o stateOptions
	cmd := &cobra.Command{
		Use:   "state STACK [ADDRESS]",
		Short: "Show the objects that a stack has recorded: ids, properties and outputs",
		Long: `Shows what the state says, and asks no provider. To see whether that still holds, use drift.

ADDRESS is a component, an include, a resource or an instance.`,
		Example: `  platc state user1/prod
  platc state user1/prod 'vm.disks[data]'
  platc state user1/prod database.server --format json | jq -r '.objects[0].id'`,
		Args:              needs("one STACK, such as user1/prod, and perhaps an address", 1, 2),
		ValidArgsFunction: byPosition(a.completeStacks(), a.completeComponents()),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.stack, o.address = args[0], strings.Join(args[1:], ""); len(args) > 1 && o.address == "" {
				return control.Usagef("the address is empty")
			}
			return runState(cmd.Context(), a, o)
		},
	}
	formatFlag(cmd, &o.format, "text", "json")
	cmd.Flags().BoolVar(&o.showSecrets, "show-secrets", false, "Show secrets as they are")
	return cmd
}

func runState(ctx context.Context, a *app, o stateOptions) error {
	name, stack, err := a.openStack(ctx, o.stack)
	if err != nil {
		return err
	}
	lister, ok := stack.(recorded.Lister)
	if !ok {
		return fmt.Errorf("the backend of %s cannot show its objects", name)
	}
	all, err := lister.Objects(ctx)
	if err != nil {
		return err
	}
	objects := slices.DeleteFunc(slices.Clone(all), func(object recorded.Object) bool { return o.address != "" && !object.IsAt(o.address) })
	switch {
	case len(objects) == 0 && o.address != "":
		return control.Usagef("%s has recorded nothing at %q; %s", name, o.address, a.suggestAddress(o, all))
	case len(objects) == 0:
		fmt.Fprintf(a.errOut, "%s has no objects.\n", name)
	}
	plain := value.Value.Masked
	if o.showSecrets {
		plain = value.Value.Revealed
	}
	if o.format == "json" {
		shown := make([]storedObject, len(objects))
		for i, x := range objects {
			shown[i] = storedObject{x.Address, x.Type, plain(x.ID), plain(x.Properties), plain(x.Outputs), x.Protected, x.Retained, x.Adopted, x.Tainted, x.Outgoing}
		}
		return a.writeJSON(struct {
			FormatVersion int            `json:"formatVersion"`
			Objects       []storedObject `json:"objects"`
		}{1, shown})
	}
	texts := make([]string, len(objects))
	for i, object := range objects {
		texts[i] = describeObject(object, plain)
	}
	_, err = io.WriteString(a.out, strings.Join(texts, "\n"))
	return written(err)
}

func (a *app) suggestAddress(o stateOptions, objects []recorded.Object) string {
	var addresses []string
	for _, object := range objects {
		resource, _, _ := strings.Cut(object.Address, "[")
		addresses = append(addresses, change.ComponentOf(object.Address), resource, object.Address)
	}
	if meant, ok := diag.Closest(o.address, addresses); ok {
		return "did you mean " + meant + "?"
	}
	return "`" + shellWords(append(a.invocation("state"), o.stack)...) + "` shows all that it has"
}

func describeObject(o recorded.Object, plain func(value.Value) any) string {
	var text strings.Builder
	title := o.Address + "  " + o.Type
	if notes := holding([]note{
		{o.Outgoing, "replaced, and waits to be deleted"}, {o.Protected, "protected"}, {o.Retained, "retained"}, {o.Adopted, "adopted"}, {o.Tainted, "tainted"},
	}); len(notes) > 0 {
		title += "  (" + strings.Join(notes, ", ") + ")"
	}
	fmt.Fprintln(&text, view.Escape(title))
	if !o.ID.IsNull() {
		fmt.Fprintln(&text, "  id ", view.Escape(oneLine(plain(o.ID))))
	}
	section := func(heading string, v value.Value) {
		var rows [][]string
		value.From(plain(v)).Visit(func(path value.Path, part value.Value) bool {
			if len(path) > 0 && part.Len() == 0 {
				rows = append(rows, []string{"    " + path.String(), oneLine(part.Revealed())})
			}
			return true
		})
		if len(rows) > 0 {
			fmt.Fprintln(&text, " ", heading)
			_ = view.Table(&text, nil, rows, view.Style{})
		}
	}
	section("properties", o.Properties)
	section("outputs", o.Outputs)
	return text.String()
}
