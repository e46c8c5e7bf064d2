package workspace

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/words"
)

// Settings are the problems that concern every stack: all that lie outside the files of components and of users.
func (w *Workspace) Settings() diag.List {
	return w.filter(func(d diag.Diagnostic) bool { return w.Platform.Broken || !w.inComponents(d) && !w.inUsers(d) })
}

// Shared are the problems of the settings, and of the components that these stacks order or include.
// With an error among them, none of the stacks may run.
func (w *Workspace) Shared(stacks []addr.Stack) diag.List {
	if len(w.Problems) == 0 {
		return nil
	}
	kinds := map[string]bool{}
	for _, s := range stacks {
		for _, c := range slices.Concat(w.Catalog.Components(s), w.Catalog.Included(s)) {
			kinds[words.Versioned(c.Kind, c.Version)] = true
		}
	}
	return append(w.Settings(), w.filter(func(d diag.Diagnostic) bool { return w.inComponents(d) && kinds[stem(d.At.File)] })...).Distinct()
}

// concerning gives the problems that stop one stack: the Shared ones, and those about its user's file.
func (w *Workspace) concerning(s addr.Stack) diag.List {
	problems := w.Shared([]addr.Stack{s})
	if user := w.User(s.User); user != nil {
		problems.Add(w.about(user.Name.At.File)...)
	}
	return problems
}

// about gives the problems in a user's file, and those in another user's that point at it, as when two claim one project.
func (w *Workspace) about(file string) diag.List {
	return w.filter(func(d diag.Diagnostic) bool {
		return d.At.File == file || w.inUsers(d) && slices.ContainsFunc(d.Notes, func(n diag.Note) bool { return n.At.File == file })
	})
}

func (w *Workspace) filter(keep func(diag.Diagnostic) bool) diag.List {
	var kept diag.List
	for _, d := range w.Problems {
		if keep(d) {
			kept.Add(d)
		}
	}
	return kept
}

func (w *Workspace) inComponents(d diag.Diagnostic) bool { return path.Dir(d.At.File) == "components" }

func (w *Workspace) inUsers(d diag.Diagnostic) bool {
	folder := "users"
	if w.options.Orders != "" {
		folder = path.Clean(filepath.ToSlash(w.options.Orders))
	}
	// With --orders . an order file could pass for platform.yaml, or the other way round.
	return path.Dir(d.At.File) == folder && (folder != "." || stem(d.At.File) != "platform")
}

func stem(file string) string {
	name := path.Base(file)
	return name[:len(name)-len(path.Ext(name))]
}
