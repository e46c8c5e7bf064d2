package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/starter"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/schemas"
	"github.com/platc/platc/spec"
)

func schemaNames() []string { return append(schemas.Names(), starter.OrdersSchema) }

func newSchemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "schema [NAME]",
		Short: "Write JSON Schemas, so that an editor completes and checks the files",
		Long: `Writes all schemas into the platform's schemas/ folder, or prints one: ` + either(schemaNames()) + `.

The orders schema knows this platform's components and their params. Write it again when they change.`,
		Example: `  platc schema
  platc schema plan > plan.schema.json`,
		Args:              needs("one name", 0, 1),
		ValidArgsFunction: byPosition(cobra.FixedCompletions(schemaNames(), cobra.ShellCompDirectiveNoFileComp)),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return writeSchemas(a)
			}
			return printSchema(a, args[0])
		},
	}
}

func writeSchemas(a *app) error {
	w, err := a.openCatalog()
	if err != nil {
		return err
	}
	names, err := starter.WriteSchemas(w.Root, w.Platform)
	if err == nil {
		_, err = fmt.Fprintf(a.out, "Wrote:\n  %s\n", strings.Join(names, "\n  "))
	}
	return err
}

func printSchema(a *app, name string) error {
	text, known := schemas.Get(name)
	if strings.TrimSuffix(name, ".json") == starter.OrdersSchema {
		w, err := a.openCatalog()
		if err != nil {
			return err
		}
		if text, err = schemas.ForOrders(w.Platform); err != nil {
			return err
		}
	} else if !known {
		return control.Usagef("there is no schema %q; use %s", name, either(schemaNames()))
	}
	_, err := a.out.Write(text)
	return err
}

// openCatalog opens a platform whose settings and components could be read. Its orders may have
// mistakes, since that is when a user most needs to see what is on offer.
func (a *app) openCatalog() (*workspace.Workspace, error) {
	w, err := a.open(workspace.Options{CheckOnly: true})
	if err == nil && (w.Platform.Broken || slices.ContainsFunc(w.Versions(), func(c *spec.Component) bool { return c.Broken })) {
		err = w.Problems
	}
	return w, err
}
