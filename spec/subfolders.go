package spec

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/diag"
)

// A subfolder may hold a whole chart, and every command loads the platform. So the search of one is bounded.
const (
	mostEntriesSearched = 1000
	mostFilesSampled    = 50
	largestSample       = 128 << 10
)

// warnOfSubfolder names the first file below a subfolder that someone may expect to be read.
func (l *loader) warnOfSubfolder(in folder, name string) {
	entries, sampled := 0, 0
	_ = fs.WalkDir(in.fs, path.Join(in.dir, name), func(at string, entry fs.DirEntry, err error) error {
		switch entries++; {
		case entries > mostEntriesSearched || sampled == mostFilesSampled:
			return fs.SkipAll
		case err != nil || entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !isYAML(entry.Name()):
			return nil
		}
		sampled++
		file := strings.TrimPrefix(at, in.dir+"/")
		what := in.resemblance(file, entry)
		if what == "" {
			return nil
		}
		d := diag.Errorf(diag.Span{File: path.Join(in.shown, file)}, codeIgnoredFolder, "this looks like %s, but files in subfolders are not read", what).
			Helpf("move it, and any like it, up into %s/; to keep them out, start the name of their folder with a dot", in.shown)
		d.Warning = true
		l.report(d)
		return fs.SkipAll
	})
}

// resemblance is what a file looks like, or empty. It has only our keys at the top, and either no mistake at all or
// something that we can read. A chart's values or a kustomization may well have `resources`, but none with a type.
func (in folder) resemblance(file string, entry fs.DirEntry) string {
	if info, err := entry.Info(); err != nil || info.Size() > largestSample {
		return ""
	}
	content, _ := in.content(file)
	_, root, problems := parse(file, content)
	if len(problems) > 0 || root.isNull() || len(root.Fields) == 0 {
		return ""
	}
	var r reader
	what, readable := "a component", false
	if whole := (Field{Value: root}); in.dir == "components" {
		readable = slices.ContainsFunc(r.component(whole).Resources, func(resource *Resource) bool { return strings.Contains(resource.Type.Text, ":") })
	} else {
		what, readable = "a user's file", len(r.user(whole).Orders) > 0
	}
	foreignKey := slices.ContainsFunc(r.problems, func(d diag.Diagnostic) bool {
		return d.Code == codeUnknownKey && slices.ContainsFunc(root.Fields, func(f Field) bool { return f.At == d.At })
	})
	if foreignKey || len(r.problems) > 0 && !readable {
		return ""
	}
	return what
}
