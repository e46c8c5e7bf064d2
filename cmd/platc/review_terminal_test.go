//go:build linux || darwin

package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

// converse runs platc on a terminal. The dialogue alternates text to wait for with keys to press. It gives all that was shown.
func (s *sandbox) converse(code int, args string, dialogue ...string) string {
	s.t.Helper()
	cmd := s.command(strings.Fields(args)...)
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 30, Cols: 110})
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = terminal.Close() }()
	// The limit only ends a test that has failed, so it can be far above what a loaded machine needs.
	defer time.AfterFunc(3*time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	var shown []byte
	for chunk := make([]byte, 4096); len(dialogue) > 0; dialogue = dialogue[2:] {
		for from := len(shown); !strings.Contains(ansi.Strip(string(shown[from:])), dialogue[0]); {
			n, err := terminal.Read(chunk)
			if shown = append(shown, chunk[:n]...); err != nil {
				s.t.Fatalf("platc %s ended before it showed %q:\n%s", args, dialogue[0], ansi.Strip(string(shown)))
			}
		}
		_, _ = terminal.WriteString(dialogue[1])
	}
	rest, _ := io.ReadAll(terminal) // ends in an error once platc has gone
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("platc %s: %v, want exit code %d\n%s", args, err, code, ansi.Strip(string(shown)+string(rest)))
	}
	return string(shown) + string(rest)
}

func TestReviewAndDestroyOnATerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("platform.yaml", `name: acme
stages: [dev, prod]
users:
  user1: {components: [first, second]}
components:
  first:
    resources:
      file: {type: "platc:File", properties: {path: "${stage}.txt"}}
  second:
    resources:
      token: {type: "platc:Random", properties: {length: 8, alphabet: QWXZ}}
`)
	deployed := func(stage string, want bool) {
		t.Helper()
		if _, err := os.Stat(filepath.Join(s.dir, stage+".txt")); (err == nil) != want {
			t.Fatalf("%s: %v, want deployed to be %v", stage, err, want)
		}
	}
	const asked = "Apply this plan?"
	s.converse(4, "apply user1", asked, "n")
	s.converse(130, "apply user1", asked, "\x03")
	deployed("dev", false)
	// Stepping down shows the details of the second component.
	s.converse(0, "apply user1", asked, "j", "QWXZ", "y")
	deployed("prod", true)

	s.converse(4, "destroy user1", asked, "y", "user1/prod. Type its name", "user1/dev\r")
	deployed("dev", true)
	deployed("prod", true)
	s.converse(0, "destroy user1/dev", asked, "y")
	deployed("dev", false)
	s.converse(0, "destroy user1/prod", asked, "y", "Type its name", "user1/prod\r")
	deployed("prod", false)
	if history, _ := s.exits(0, "history", "user1/prod"); strings.Count(history, "at the prompt (") != 2 || strings.Contains(history, "#3") {
		t.Errorf("want the apply and the destroy that were approved:\n%s", history)
	}
}
