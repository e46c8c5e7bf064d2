package assets

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func folder(mode fs.FileMode, at time.Time) fstest.MapFS {
	files := fstest.MapFS{"app/empty": {Mode: fs.ModeDir}, "app/link": {Mode: fs.ModeSymlink, Data: []byte("lib")}}
	for _, name := range []string{"main.py", "lib/é.py", "lib/a.pyc", "lib/keep.pyc", "tests/a.py", "lib/tests", ".git/HEAD", ".platc/key"} {
		files["app/"+name] = &fstest.MapFile{Data: []byte(name), Mode: mode, ModTime: at}
	}
	return files
}

var app = Source{Path: "app", Archive: true, Exclude: []string{"*.pyc", "!keep.pyc", "tests/"}}

func read(t *testing.T, s Source, files fs.FS, root string) Copy {
	t.Helper()
	c, err := s.Read(files, root)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// If this fails, an upgrade would update every resource that has an archive.
func TestTheHashOfAnArchiveIsPinned(t *testing.T) {
	const want = "258227d26d85337aeae360bde4756e2b75206995ba90c8563a174bec27c3e2a7"
	for _, files := range []fs.FS{folder(0o644, time.Time{}), folder(0o700, time.Now())} {
		if got := read(t, app, files, "").Hash; got != want {
			t.Errorf("the hash is %s", got)
		}
	}
}

func TestWhatAnArchiveHolds(t *testing.T) {
	root := t.TempDir()
	packed, err := zip.OpenReader(filepath.Join(root, read(t, app, folder(0o600, time.Now()), root).Path))
	if err != nil {
		t.Fatal(err)
	}
	defer packed.Close()
	var names []string
	for _, f := range packed.File {
		names = append(names, f.Name)
		if data, err := fs.ReadFile(packed, f.Name); err != nil || string(data) != strings.Replace(f.Name, "link/", "lib/", 1) || f.Mode() != 0o755 {
			t.Errorf("%s has %q and the mode %v: %v", f.Name, data, f.Mode(), err)
		}
	}
	if want := strings.Fields("lib/keep.pyc lib/tests lib/é.py link/keep.pyc link/tests link/é.py main.py"); !slices.Equal(names, want) {
		t.Errorf("it holds %q", names)
	}
}

func TestCopiesAreMendedAndSwept(t *testing.T) {
	root, files := t.TempDir(), folder(0o644, time.Time{})
	place := func(name string) string {
		return filepath.Join(root, read(t, Source{Path: "app/" + name}, files, root).Path)
	}
	damaged, unused, used := place("main.py"), place("lib/tests"), place("lib/a.pyc")
	long := time.Now().Add(-8 * 24 * time.Hour)
	for _, err := range []error{os.WriteFile(damaged, nil, 0o600), os.Chtimes(filepath.Join(unused, "../../.."), long, long), os.Chtimes(filepath.Join(used, "../../.."), long, long)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	place("lib/a.pyc")
	place("main.py")
	for name, want := range map[string]string{damaged: "main.py", used: "lib/a.pyc", unused: ""} {
		if got, _ := os.ReadFile(name); string(got) != want {
			t.Errorf("%s has %q, and should have %q", name, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{"a.zip": {}, "a.txt": {}, "loop/a": {}, "logs/a.log": {}, "linked/a": {}, ".platc/key": {}}); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(".", filepath.Join(root, "loop", "again")); err != nil {
		t.Skip(err)
	}
	for name, target := range map[string]string{"key": ".platc/key", "linked/door": "../loop/again/../hidden", "hidden": ".platc"} {
		if err := os.Symlink(target, filepath.Join(root, name)); err != nil {
			t.Fatal(err)
		}
	}
	files, err := os.OpenRoot(root)
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	for want, s := range map[string]Source{
		"archive() packs": {Path: "logs"},
		"neither":         {Path: "a.txt", Archive: true},
		"packed already":  {Path: "a.zip", Archive: true, Exclude: []string{"a"}},
		"no file":         {Path: "logs", Archive: true, Exclude: []string{"*.log"}},
		"again/again":     {Path: "loop", Archive: true},
		"nothing is sent": {Path: "sub/.git/config"},

		"open key: nothing is sent":        {Path: "key"},
		"open hidden/key: nothing is sent": {Path: "hidden/key"},
		"linked/door: nothing is sent":     {Path: "linked", Archive: true},
	} {
		if _, err := s.Read(files.FS(), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives %v, which should say %q", s, err, want)
		}
	}
}
