package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/words"
)

// complete offers names from the platform. It asks for no schema, so it never downloads anything.
func (a *app) complete(names func(*workspace.Workspace) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		root, err := workspace.Find(a.dir)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		w, err := workspace.Open(root, workspace.Options{CheckOnly: true})
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer w.Close()
		offers := slices.DeleteFunc(names(w), func(name string) bool { return !strings.HasPrefix(name, typed) })
		slices.Sort(offers)
		return slices.Compact(offers), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeStacks completes any number of stacks.
func (a *app) completeStacks() cobra.CompletionFunc {
	return a.complete(func(w *workspace.Workspace) (names []string) {
		for _, s := range w.Stacks() {
			names = append(names, s.String())
		}
		return append(names, w.GroupPatterns()...)
	})
}

// completeComponents completes the names in the catalog.
func (a *app) completeComponents() cobra.CompletionFunc {
	return a.complete(func(w *workspace.Workspace) (names []string) {
		for _, c := range w.Platform.Components {
			names = append(names, c.Name.Text)
		}
		return names
	})
}

// completeVersions completes those names, and those of their versions.
func (a *app) completeVersions() cobra.CompletionFunc {
	return a.complete(func(w *workspace.Workspace) (names []string) {
		for _, c := range w.Versions() {
			names = append(names, words.Versioned(c.Name.Text, c.Version))
		}
		return names
	})
}

// byPosition completes each argument in its own way, and nothing after the last.
func byPosition(each ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= len(each) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return each[len(args)](cmd, args, typed)
	}
}
