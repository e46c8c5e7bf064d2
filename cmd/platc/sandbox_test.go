package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// sandbox is a folder to run platc in, with the environment that scripts have.
type sandbox struct {
	t   testing.TB
	dir string
	env []string
}

func newSandbox(t testing.TB) *sandbox {
	return &sandbox{t: t, dir: t.TempDir(), env: hermeticEnv(t.TempDir())}
}

// command is platc with these arguments, not yet started.
func (s *sandbox) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), "platc", args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// exits runs platc, and ends the test unless it exits with the code.
func (s *sandbox) exits(code int, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, errs bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("platc %q: %v, want exit code %d\n%s%s", args, err, code, &out, &errs)
	}
	return out.String(), errs.String()
}

// write makes a file and its folders.
func (s *sandbox) write(name, content string) {
	s.t.Helper()
	if err := writeFile(filepath.Join(s.dir, name), []byte(content), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

// example copies examples/NAME into the sandbox.
func (s *sandbox) example(name string) {
	s.t.Helper()
	if err := copyExample(name, s.dir); err != nil {
		s.t.Fatal(err)
	}
}

// copyExample leaves out what trying the example by hand has left behind.
func copyExample(name, to string) error {
	example := os.DirFS(filepath.Join(repo, "examples", name))
	return fs.WalkDir(example, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (path == ".platc" || path == "out"):
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := fs.ReadFile(example, path)
		if err != nil {
			return err
		}
		return writeFile(filepath.Join(to, path), content, info.Mode().Perm()|0o200)
	})
}

func writeFile(path string, content []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, mode)
}
