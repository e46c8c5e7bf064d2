package platc_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/platc/platc"
	"github.com/platc/platc/internal/testing/testbed"
)

// buildOutside builds testdata/outside as a module of its own, and compiles the program in docs/api.md there.
// With platc's versions of all dependencies it needs no network, and finds them compiled in Go's build cache.
func buildOutside(t *testing.T) (program string) {
	t.Helper()
	repo, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, name := range []string{"go.mod", "go.sum", "testdata/outside/main.go"} {
		content, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, filepath.Base(name)), content, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
		if name == "go.mod" && bytes.Contains(content, []byte("\nreplace ")) {
			t.Fatal("go.mod has a replace, which would not hold in a module that imports platc")
		}
	}
	page, err := os.ReadFile("docs/api.md")
	_, documented, _ := strings.Cut(string(page), "```go")
	documented, _, _ = strings.Cut(documented, "```")
	if err := errors.Join(err, os.CopyFS(dir, fstest.MapFS{"documented/main.go": {Data: []byte(documented)}})); err != nil {
		t.Fatal(err)
	}
	const module = "github.com/platc/platc"
	program = filepath.Join(dir, "outside.exe")
	for _, args := range [][]string{
		{"mod", "edit", "-module=example.com/outside", "-require=" + module + "@v0.0.0", "-replace=" + module + "=" + repo},
		{"list", "-export", "./documented"}, // compiles it, and saves linking
		{"build", "-ldflags=-s -w", "-o", program, "."},
	} {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %q: %v\n%s", args, err, output)
		}
	}
	return program
}

func TestOutsideModule(t *testing.T) {
	t.Parallel()
	program := buildOutside(t)
	run := func(env []string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Env = append(os.Environ(), env...)
		output, err := cmd.CombinedOutput()
		return string(output), err
	}

	applyAndDestroy := func(t *testing.T, env ...string) {
		const want = `0 problems
planned: create site.page
done: create site.page
1 created
planned: delete site.page
done: delete site.page
1 deleted
`
		if got, err := run(env, copyOfExample()); err != nil || got != want {
			t.Errorf("%v\ngot:\n%s\nwant:\n%s", err, got, want)
		}
	}
	t.Run("applies and destroys", func(t *testing.T) { applyAndDestroy(t) })
	t.Run("plays the plugin of an installed Pulumi", func(t *testing.T) {
		applyAndDestroy(t, "PLATC_PULUMI="+testbed.Program(t, "pulumi"))
	})

	t.Run("plays Pulumi's CLI when platc starts it so", func(t *testing.T) {
		if got, err := run(nil, "__pulumi", "stack", "--help"); err != nil || !strings.Contains(got, "pulumi stack") {
			t.Errorf("%v\n%s", err, got)
		}
	})

	t.Run("starts nothing without Init", func(t *testing.T) {
		dir := copyOfExample()
		if got, err := run([]string{"WITHOUT_INIT=1"}, dir); err == nil || !strings.Contains(got, platc.ErrNoInit.Error()) {
			t.Errorf("%v\n%s", err, got)
		}
		if _, err := os.Stat(filepath.Join(dir, ".platc")); err == nil {
			t.Error("it made .platc")
		}
	})
}
