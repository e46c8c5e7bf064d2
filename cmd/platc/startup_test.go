//go:build linux

package main

import (
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// A library that asks the terminal for its colours or its cursor waits seconds for one that does not answer.
var terminalQuery = regexp.MustCompile(`\x1b(\]1[01];\?|\[6n|\[0?c)`)

func TestCheckAndHelpNeedNoEngineAndAskTheTerminalNothing(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.example("vm")
	// Any run of an engine would fail on this.
	s.env = append(s.env, "TERM=xterm-256color", "PLATC_PULUMI="+filepath.Join(s.dir, "missing"))
	for command, want := range map[string]string{"--help": "Usage", "check": "1 stack"} {
		cmd := s.command(command)
		terminal, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		output, _ := io.ReadAll(terminal) // it ends in an error once platc is gone
		_ = terminal.Close()
		if err := cmd.Wait(); err != nil || !strings.Contains(string(output), want) || terminalQuery.Match(output) {
			t.Errorf("platc %s: %v\n%q", command, err, output)
		}
	}
	if made, _ := filepath.Glob(filepath.Join(s.dir, ".platc")); len(made) > 0 {
		t.Errorf("they made %s", made)
	}
}

func TestTheHeapFloorComesBeforePulumi(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.env = append(s.env, "GODEBUG=inittrace=1")
	_, trace := s.exits(0, "--help")
	if floor, pulumi := strings.Index(trace, "/heapfloor @"), strings.Index(trace, "init github.com/pulumi/"); floor < 0 || pulumi < floor {
		t.Errorf("the floor is at byte %d of the trace, and Pulumi's first package at %d", floor, pulumi)
	}
}
