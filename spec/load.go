package spec

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/diag"
)

// Source says where a platform's files are.
type Source struct {
	// FS is the platform's folder.
	FS fs.FS
	// Orders, when set, is a folder of order files that replaces users/ and the `users:` map.
	Orders fs.FS
	// OrdersDir is the folder under which spans name the files of Orders.
	OrdersDir string
	// Drafts stand in for files of FS, which need not exist yet, so that an edit can be checked before it is saved.
	Drafts map[string][]byte
}

// Load reads a platform and reports every mistake that shows without evaluating anything.
// The Platform is never nil. With mistakes it holds what could be read, marked Broken,
// which is fit for finding further mistakes and never for deploying.
func Load(src Source) (*Platform, diag.List) {
	l := loader{platform: &Platform{files: map[string]*file{}}, drafts: src.Drafts}
	p := l.platform
	components, users := l.settings(p, l.platformFile(src.FS))

	components = append(slices.Clip(components), l.folder(folder{fs: src.FS, dir: "components", shown: "components"})...)
	if src.Orders == nil {
		users = append(slices.Clip(users), l.folder(folder{fs: src.FS, dir: "users", shown: "users", orders: true})...)
	} else {
		users = l.folder(folder{fs: src.Orders, dir: ".", shown: filepath.ToSlash(src.OrdersDir), foreign: true, orders: true})
	}

	p.Components = l.catalog(components)
	p.Users = define(&l.reader, users, "user", func(f Field) (*User, *bool) {
		u := l.user(f)
		return u, &u.Broken
	})
	l.checkUsers(p)
	p.maskSecrets(l.problems)
	return p, l.problems.Distinct()
}

type loader struct {
	reader
	platform *Platform
	drafts   map[string][]byte
}

// define reads definitions in the order of their names, and marks those with mistakes.
// Of two with one name it keeps the first, as broken, since either may be the one meant.
func define[T any](r *reader, fields []Field, what string, read func(Field) (T, *bool)) []T {
	fields = slices.SortedStableFunc(slices.Values(fields), func(a, b Field) int { return cmp.Compare(a.Text, b.Text) })
	var out []T
	var kept *bool
	names := scope{}
	for _, f := range fields {
		reported := len(r.problems)
		if what == "version" {
			r.checkVersionName(f.Name)
		} else {
			r.checkLowerName(f.Name, what)
		}
		definition, broken := read(f)
		*broken = f.Value.flawed || len(r.problems) > reported
		if r.declare(names, f.Name, what, "keep one of the two, or rename one") {
			out, kept = append(out, definition), broken
		} else {
			*kept = true
		}
	}
	return out
}

func (l *loader) platformFile(fsys fs.FS) Field {
	root := folder{fs: fsys, dir: "."}
	var found []Field
	for _, name := range []string{"platform.yaml", "platform.yml"} {
		if _, err := fs.Stat(fsys, name); !errors.Is(err, fs.ErrNotExist) {
			found = append(found, l.read(root, name))
		}
	}
	switch len(found) {
	case 0:
		l.report(diag.Errorf(diag.Span{File: "platform.yaml"}, codeUnreadable, "there is no platform.yaml in this folder").
			Helpf("name the platform's folder with -C, or start one with `platc init`"))
		return Field{Value: &Node{refused: true, flawed: true}}
	case 2:
		l.report(diag.Errorf(found[1].At, codeDuplicate, "there is both a platform.yaml and a platform.yml").
			Notef(found[0].At, "the other one is here").Helpf("keep one of the two"))
	}
	return found[0]
}

// folder is a place that holds one definition in each file.
type folder struct {
	fs         fs.FS
	dir, shown string
	// foreign means that the command line named it: it must exist, and is not trusted.
	foreign bool
	orders  bool
}

func (l *loader) folder(in folder) []Field {
	entries, err := fs.ReadDir(in.fs, in.dir)
	if err != nil && (in.foreign || !errors.Is(err, fs.ErrNotExist)) {
		l.unreadable(cmp.Or(in.shown, in.dir), err)
		l.platform.Broken = true
	}
	var names []string
	for _, entry := range entries {
		if names = append(names, entry.Name()); entry.IsDir() {
			l.warnOfSubfolder(in, entry.Name())
		}
	}
	for draft := range l.drafts {
		if path.Dir(draft) == in.shown {
			names = append(names, path.Base(draft))
		}
	}
	slices.Sort(names)
	var fields []Field
	for _, name := range slices.Compact(names) {
		if isYAML(name) {
			fields = append(fields, l.read(in, name))
		}
	}
	return fields
}

// isYAML leaves out editors' backups, which end in something else, and their locks, which are hidden.
func isYAML(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return (ext == ".yaml" || ext == ".yml") && !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "~$")
}

// read gives a file as a field: its name without the extension, and its content.
func (l *loader) read(in folder, name string) Field {
	shown := path.Join(in.shown, name)
	out := Field{Name: Name{strings.TrimSuffix(name, path.Ext(name)), diag.Span{File: shown, Line: 1, Col: 1}}}
	content, err := in.content(name)
	if draft, ok := l.drafts[shown]; ok {
		content, err = draft, nil
	}
	if err != nil {
		l.unreadable(shown, err)
		out.Value = &Node{refused: true, flawed: true}
		return out
	}
	var problems diag.List
	l.platform.files[shown], out.Value, problems = parseAs(shown, content, in.orders)
	l.problems.Add(problems...)
	return out
}

// content reads just enough of a file to know whether it is over the limit.
func (in folder) content(name string) ([]byte, error) {
	stat := fs.Stat
	if in.foreign {
		// A link could lead to any file on this machine, and an error would then print its lines.
		stat = fs.Lstat
	}
	name = path.Join(in.dir, name)
	info, err := stat(in.fs, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is a link, a folder or a device, and not an ordinary file")
	}
	f, err := in.fs.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, maxFileSize+1))
}

func (l *loader) unreadable(name string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	l.report(diag.Errorf(diag.Span{File: name}, codeUnreadable, "cannot read %s: %v", name, err).
		Helpf("check that it exists, what it is, and its permissions"))
}
