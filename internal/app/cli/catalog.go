package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/explain"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/words"
)

type catalogOptions struct{ component, format string }

func newCatalogCommand(a *app) *cobra.Command {
	var o catalogOptions
	cmd := &cobra.Command{
		Use:   "catalog [COMPONENT]",
		Short: "List what can be ordered, with params, outputs and who ordered it",
		Example: `  platc catalog
  platc catalog airflow
  platc catalog database@2
  platc catalog --format json`,
		Args:              needs("one component", 0, 1),
		ValidArgsFunction: byPosition(a.completeVersions()),
		RunE: func(_ *cobra.Command, args []string) error {
			o.component = strings.Join(args, "")
			return runCatalog(a, o)
		},
	}
	formatFlag(cmd, &o.format, "text", "json")
	return cmd
}

func runCatalog(a *app, o catalogOptions) error {
	w, err := a.openCatalog()
	if err != nil {
		return err
	}
	for _, user := range w.Platform.Users {
		if user.Broken {
			a.warn("%s has mistakes, so its orders may be missing here; see `platc check`", user.Name.At.File)
		}
	}
	entries := explain.Catalog(w.Platform, w.Catalog)
	if o.component != "" {
		if entries, err = pickEntry(withVersions(entries), o.component); err != nil {
			return err
		}
	}
	switch {
	case o.format == "json":
		return a.writeJSON(struct {
			FormatVersion int             `json:"formatVersion"`
			Components    []explain.Entry `json:"components"`
		}{1, entries})
	case o.component != "":
		return a.writeAnswer(entries[0].Describe())
	}
	var rows [][]string
	for _, entry := range withVersions(entries) {
		firstLine, _, _ := strings.Cut(entry.Description, "\n")
		if entry.Deprecated {
			firstLine = strings.TrimSpace("(deprecated) " + firstLine)
		}
		rows = append(rows, []string{entry.Title(), entry.Users(), firstLine})
	}
	return written(view.Table(a.out, []string{"COMPONENT", "ORDERED BY", "DESCRIPTION"}, rows, a.style(a.out)))
}

func withVersions(entries []explain.Entry) (all []explain.Entry) {
	for _, entry := range entries {
		all = append(all, entry.EveryVersion()...)
	}
	return all
}

func pickEntry(entries []explain.Entry, name string) ([]explain.Entry, error) {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Title()
	}
	if i := slices.Index(names, strings.TrimSuffix(name, "@"+words.DefaultVersion)); i >= 0 {
		return entries[i : i+1], nil
	}
	help := "`platc catalog` lists what it has"
	if meant, ok := diag.Closest(name, names); ok {
		help = "did you mean " + meant + "?"
	}
	return nil, control.Usagef("the catalog has no %q; %s", name, help)
}
