//go:build unix

package shell_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/system/shell"
)

func TestOutput(t *testing.T) {
	t.Setenv("PULUMI_CONFIG_PASSPHRASE", "key")
	t.Setenv("PULUMI_CONFIG_PASSPHRASE_FILE", "file")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "tool"), []byte("#!/bin/sh\necho found\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	const hostile = `a'; touch x; $(id) "b"`
	for _, c := range []struct {
		command shell.Command
		want    shell.Output
	}{
		{shell.Command{Script: `printf 'a\n\n'; echo b >&2; echo c >/dev/stderr`}, shell.Output{Stdout: "a\n", Stderr: "b\nc"}},
		{shell.Command{Script: `printf 'a\377'`}, shell.Output{Stdout: "a\uFFFD"}},
		{shell.Command{Script: `echo "$V"`, Env: map[string]string{"V": hostile}}, shell.Output{Stdout: hostile}},
		{shell.Command{Args: []string{"echo", hostile}}, shell.Output{Stdout: hostile}},
		{shell.Command{Args: []string{"cat"}, Stdin: strings.Repeat("x", 1<<20)}, shell.Output{Stdout: strings.Repeat("x", 1<<20)}},
		{shell.Command{Script: "true", Stdin: strings.Repeat("x", 1<<20)}, shell.Output{}},
		{shell.Command{Script: `echo "$PULUMI_CONFIG_PASSPHRASE$PULUMI_CONFIG_PASSPHRASE_FILE"`}, shell.Output{}},
		{shell.Command{Args: []string{"./tool"}, Dir: dir}, shell.Output{Stdout: "found"}},
		{shell.Command{Args: []string{"tool"}, Env: map[string]string{"PATH": dir}}, shell.Output{Stdout: "found"}},
	} {
		if got, err := shell.Run(t.Context(), c.command); err != nil || got != c.want {
			t.Errorf("%s%v: got %.80q, %v", c.command.Script, c.command.Args, got, err)
		}
	}
}

func TestErrors(t *testing.T) {
	long := value.String(strings.Repeat("s3cr3t", 2000)).Secret()
	for want, command := range map[string]shell.Command{
		"exit status 3: bad":          {Script: "echo fine; echo bad >&2; exit 3"},
		"exit status 1: fine":         {Script: "echo fine; false"},
		"exit status 1:\n…81\n82":     {Script: "seq 100; false"},
		"the command was killed from": {Script: "kill -9 $$"},
		"cannot run in /no/such":      {Script: "true", Dir: "/no/such"},
		`exec: "no-such-tool"`:        {Args: []string{"no-such-tool"}},
		"the command printed":         {Script: "yes 'over and over and over and over and over again'"},
		"exit status 1: is (secret).": shell.FromValue(value.String(`echo "is $S."; false`), value.Map(map[string]value.Value{"S": long})),
	} {
		if _, err := shell.Run(t.Context(), command); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
}

func TestADaemonIsLeftAlone(t *testing.T) {
	output, err := shell.Run(t.Context(), shell.Command{Script: "exec 3<&0; sleep 300 <&3 & echo $!", Stdin: strings.Repeat("x", 1<<20)})
	pid, _ := strconv.Atoi(output.Stdout)
	if err != nil || pid <= 0 {
		t.Fatal(output, err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("the daemon was gone: %v", err)
	}
}

// grandchild holds the named pipe "alive" open for as long as it lives. It speaks up once there is a file "go".
const grandchild = `sh -c 'exec >alive; until [ -e go ]; do sleep 0.01; done; echo up; exec sleep 3000'; true`

// runGrandchild gives that word when the watchdog knows of the command.
func runGrandchild(ctx context.Context, dir string) error {
	go func() {
		for !shell.Watched() {
			time.Sleep(time.Millisecond)
		}
		_ = os.WriteFile(filepath.Join(dir, "go"), nil, 0o600)
	}()
	_, err := shell.Run(ctx, shell.Command{Script: grandchild, Dir: dir})
	return err
}

// watch makes that pipe. Its result waits for the grandchild to start, calls kill, and waits for it to die.
func watch(t *testing.T, dir string) func(kill func()) {
	t.Helper()
	path := filepath.Join(dir, "alive")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return func(kill func()) {
		pipe, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer pipe.Close()
		if _, err := pipe.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		kill()
		if _, err := io.ReadAll(pipe); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheEndOfTheContextKillsTheGroup(t *testing.T) {
	dir := t.TempDir()
	await := watch(t, dir)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- runGrandchild(ctx, dir) }()
	await(cancel)
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	if dir := os.Getenv("SHELL_TEST_PARENT"); dir != "" {
		_, _ = shell.Run(t.Context(), shell.Command{Script: "true"})
		t.Fatal(runGrandchild(t.Context(), dir))
	}
	dir := t.TempDir()
	await := watch(t, dir)
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "SHELL_TEST_PARENT="+dir)
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	await(func() { _, _ = parent.Process.Kill(), parent.Wait() })
}
