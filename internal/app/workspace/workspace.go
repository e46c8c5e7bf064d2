// Package workspace finds a platform's folder, compiles it, and picks and binds its stacks.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/system/sealing"
	"github.com/platc/platc/spec"
)

const (
	codeUnreadable   diag.Code = "unreadable"
	codeUnknownStack diag.Code = "unknown-stack"
	codeNoSchema     diag.Code = "schema-unavailable"
	codeCycle        diag.Code = "cycle"
)

// Options say what a platform sees of the outside.
type Options struct {
	// Orders is a folder of order files that replaces the platform's own.
	Orders  string
	Env     func(string) (string, bool)
	Schemas shape.Source
	// CheckOnly needs no credentials and no schemas, and gives Programs that must not be run.
	CheckOnly bool
	// Say, which may be nil, is told what a slow command is waiting for.
	Say func(string)
	// Reading says that the command writes nothing. Only then may an error suggest a production stack.
	Reading bool
	// Unseal is as for compiler.Host.
	Unseal func(sealing.Text) (string, error)
	// Drafts are contents by file name, read in place of those files. With them an edit is checked before it is saved.
	Drafts map[string][]byte
}

// Workspace is a compiled platform. It is safe for concurrent use.
type Workspace struct {
	// Root is the platform's folder, as an absolute path.
	Root     string
	Platform *spec.Platform
	Catalog  *compiler.Catalog
	// Problems are the mistakes and warnings that need no stack.
	Problems diag.List

	options Options
	files   *os.Root
	// unread are the Problems that reading the files has shown.
	unread diag.List
}

// Find gives the platform's folder: dir if it is not empty, and otherwise the nearest with a platform.yaml, from here upward.
func Find(dir string) (string, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return "", fmt.Errorf("finding the platform's folder: %w", err)
	}
	if dir != "" {
		if info, err := os.Stat(start); err != nil || !info.IsDir() {
			return "", mistake(codeUnreadable, "give -C the folder that holds platform.yaml", "%s is not a folder", dir)
		}
		if !holdsPlatform(start) {
			return "", mistake(codeUnreadable, "name the platform's folder with -C, or start one with `platc init`", "there is no platform.yaml in %s", dir)
		}
		return start, nil
	}
	for at := start; ; at = filepath.Dir(at) {
		if holdsPlatform(at) {
			return at, nil
		}
		if at == filepath.Dir(at) {
			return "", mistake(codeUnreadable, "name the platform's folder with -C, or start one with `platc init`",
				"there is no platform.yaml in %s or above it", start)
		}
	}
}

func holdsPlatform(dir string) bool {
	return slices.ContainsFunc([]string{"platform.yaml", "platform.yml"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return !errors.Is(err, fs.ErrNotExist)
	})
}

// mistake makes a diagnostic that points at no file, such as one about the command line.
func mistake(code diag.Code, help, format string, args ...any) error {
	return diag.List{diag.Errorf(diag.Span{}, code, format, args...).Helpf("%s", help)}
}

// Open reads and compiles the platform in root. Mistakes in it are no error: they are in Problems.
func Open(root string, o Options) (*Workspace, error) {
	// Through a Root, a link cannot lead file(), asset() or archive() out of the folder.
	files, err := os.OpenRoot(root)
	if err != nil {
		return nil, fmt.Errorf("opening the platform's folder: %w", err)
	}
	source := spec.Source{FS: os.DirFS(root), Drafts: o.Drafts}
	if o.Orders != "" {
		source.Orders, source.OrdersDir = os.DirFS(o.Orders), o.Orders
	}
	platform, problems := spec.Load(source)
	// A review of the wrong folder would otherwise pass, with nothing to say.
	if o.Orders != "" && len(platform.Users) == 0 && !problems.HasErrors() {
		_ = files.Close()
		return nil, mistake(codeUnreadable, "give --orders the folder that holds the user files themselves", "there is no user file in %s", o.Orders)
	}
	host := compiler.Host{Env: o.Env, Files: files.FS(), Schemas: o.Schemas, CheckOnly: o.CheckOnly, Unseal: o.Unseal}
	if !o.CheckOnly {
		host.Dir = root
	}
	catalog, more := compiler.Compile(platform, host)
	return &Workspace{
		Root: root, Platform: platform, Catalog: catalog, Problems: catalog.Conceal(append(problems, more...).Distinct()),
		options: o, files: files, unread: slices.Clip(problems),
	}, nil
}

// Close lets go of the folder.
func (w *Workspace) Close() { _ = w.files.Close() }

// User is the order file of that name, or nil.
func (w *Workspace) User(name string) *spec.User {
	if i, ok := slices.BinarySearchFunc(w.Platform.Users, name, func(u *spec.User, name string) int {
		return strings.Compare(u.Name.Text, name)
	}); ok {
		return w.Platform.Users[i]
	}
	return nil
}
