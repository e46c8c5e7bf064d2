//go:build linux || darwin

package view

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

func readUntil(t *testing.T, r io.Reader, want string) {
	t.Helper()
	var seen []byte
	for chunk := make([]byte, 4096); !bytes.Contains(seen, []byte(want)); {
		n, err := r.Read(chunk)
		if seen = append(seen, chunk[:n]...); err != nil {
			t.Errorf("%v before %q in %q", err, want, seen)
			return
		}
	}
}

func TestReviewOnATerminal(t *testing.T) {
	for name, c := range map[string]struct {
		term, ahead, keys string
		approved          bool
		err               error
	}{
		"approve":     {term: "xterm", keys: "jy", approved: true},
		"typed ahead": {term: "xterm", ahead: "y\ny", keys: "\rn"},
		"ctrl-c":      {term: "xterm", keys: "\x03", err: context.Canceled},
		"ctrl-d":      {term: "xterm", keys: "\x04"},
		"dumb":        {term: "dumb", keys: "y\n", approved: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TERM", c.term)
			user, tty, err := pty.Open()
			must(t, err)
			defer func() { _, _ = tty.Close(), user.Close() }()
			must(t, pty.Setsize(user, &pty.Winsize{Rows: 24, Cols: 80}))
			if c.ahead != "" {
				_, _ = user.WriteString(c.ahead)
				readUntil(t, user, "\ny") // the echo shows that the keys have arrived
			}
			go func() {
				readUntil(t, user, "plan?")
				_, _ = user.WriteString(c.keys)
				_, _ = io.Copy(io.Discard, user)
			}()
			if approved, err := Review(t.Context(), tty, tty, richPlan(t), Style{}); approved != c.approved || !errors.Is(err, c.err) {
				t.Errorf("got %v, %v", approved, err)
			}
		})
	}
}

// The review's reader may outlive it, which happens only now and then.
func TestThePromptAfterAReviewGetsItsLine(t *testing.T) {
	t.Setenv("TERM", "xterm")
	user, tty, err := pty.Open()
	must(t, err)
	defer func() { _, _ = tty.Close(), user.Close() }()
	must(t, pty.Setsize(user, &pty.Winsize{Rows: 24, Cols: 80}))
	// The limit only ends a test that has failed.
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	const rounds = 200
	go func() {
		for range rounds {
			readUntil(t, user, "plan?")
			_, _ = user.WriteString("y")
			readUntil(t, user, "Name:")
			_, _ = user.WriteString("user1/prod\r")
		}
	}()
	p := richPlan(t)
	for round := range rounds {
		if approved, err := Review(ctx, tty, tty, p, Style{}); !approved || err != nil {
			t.Fatalf("review %d: got %v, %v", round, approved, err)
		}
		if typed, err := Confirm(ctx, tty, tty, "Name:", "user1/prod"); !typed || err != nil {
			t.Fatalf("prompt %d: got %v, %v", round, typed, err)
		}
	}
}

// The test binary has Bubble Tea v1 in it, as platc has.
func TestStartAsksTheTerminalNothing(t *testing.T) {
	if os.Getenv("PLATC_TEST_START") != "" {
		if ci, set := os.LookupEnv("CI"); set {
			t.Errorf("CI is left at %q", ci)
		}
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = []string{"TERM=xterm-256color", "PLATC_TEST_START=1"}
	user, err := pty.Start(cmd)
	must(t, err)
	defer func() { _ = user.Close() }()
	output, _ := io.ReadAll(user) // ends in an error once the child has gone
	if err := cmd.Wait(); err != nil || strings.Contains(string(output), "\x1b") {
		t.Errorf("%v: %q", err, output)
	}
}
