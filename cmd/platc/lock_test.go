//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

func TestOneApplyAtATime(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"files", "s3", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, startStore(t, kind), "u")
			m.raceWithoutWaiting()
			m.waitForTheHolder()
			m.raceWithWaiting()
		})
	}
}

// raceWithoutWaiting starts two first applies together. The winner is held until the other has been refused.
func (m *machine) raceWithoutWaiting() {
	release := m.hold("create domain")
	checkouts := []*sandbox{m.checkout(firstOrder), m.checkout(firstOrder)}
	winner, loser := m.start(checkouts[0]), m.start(checkouts[1])
	select {
	case <-winner.done:
		winner, loser = loser, winner
	case <-loser.done:
	case <-time.After(3 * time.Minute):
		m.t.Fatalf("neither was refused:\n%s", strings.Join(m.log(), "\n"))
	}
	// After a collision the winner may still be about to try again.
	winner.until(func() bool { return slices.Contains(m.log(), "end create domain") })
	locks := m.status(checkouts[0]).Locks
	release()
	if winner.code() != 0 || loser.code() != 4 {
		m.t.Fatalf("exit codes %d and %d, want 0 and 4:\n%s\n%s", winner.code(), loser.code(), &winner.output, &loser.output)
	}
	if host, _ := os.Hostname(); len(locks) != 1 || locks[0].PID != winner.Process.Pid || locks[0].Host != host {
		m.t.Fatalf("status gave the locks %+v, want that of %d", locks, winner.Process.Pid)
	}
	m.expectText(loser.output.String(), locks[0].User+"@"+locks[0].Host, fmt.Sprint(locks[0].PID))
	m.converge(checkouts[0], firstOrder)
}

// waitForTheHolder meets the lock in the middle one of an apply's phases.
func (m *machine) waitForTheHolder() {
	holder, release := m.startHeld(m.checkout(secondOrder), "detach disks[data]")
	s := m.checkout(secondOrder)
	s.exits(2, "plan", "--exit-code")
	s.exits(0, "drift")
	s.exits(0, "output", m.stack)
	since := m.status(s).Locks[0].Since.UTC().Format(time.TimeOnly)
	for _, command := range [][]string{
		{"apply", m.stack, "--yes", "--lock-timeout", "100ms"}, {"destroy", m.stack, "--yes"}, {"recover", m.stack},
		{"pulumi", m.stack, "--", "state", "unprotect", "--all", "--yes"},
	} {
		_, refusal := s.exits(4, command...)
		m.expectText(refusal, fmt.Sprint(holder.Process.Pid), since)
	}

	var plan strings.Builder
	waiter := s.command("apply", m.stack, "--yes", "--lock-timeout", "10m")
	progress, err := waiter.StderrPipe()
	waiter.Stdout = &plan
	m.must(err)
	m.must(waiter.Start())
	for lines := bufio.NewScanner(progress); !strings.Contains(lines.Text(), fmt.Sprint(holder.Process.Pid)); {
		if !lines.Scan() {
			m.t.Fatal("the second apply never said whom it waits for")
		}
	}
	release()
	_, _ = io.Copy(io.Discard, progress)
	if err := waiter.Wait(); err != nil || holder.code() != 0 {
		m.t.Fatalf("%v\n%s\n%s", err, &plan, &holder.output)
	}
	// It planned only once it had the lock.
	m.expectText(plan.String(), "No changes")
	m.converge(s, secondOrder)
}

// raceWithWaiting starts applies of different orders together. Each runs whole, in its turn.
func (m *machine) raceWithWaiting() {
	m.clearLog()
	var applies []*backgroundApply
	for i := range 3 {
		applies = append(applies, m.start(m.checkout(machineOrder{[]string{"root", fmt.Sprint("own", i)}, secondOrder.release}), "--lock-timeout", "10m"))
	}
	for _, b := range applies {
		if b.code() != 0 {
			m.t.Fatalf("exit code %d:\n%s", b.code(), &b.output)
		}
	}
	var operations []string
	for _, line := range m.log() {
		if words := strings.Fields(line); words[0] != "end" {
			operations = append(operations, words[1])
		}
	}
	if want := slices.Repeat([]string{"stopped", "detach", "create", "boot", "running"}, len(applies)); !slices.Equal(operations, want) {
		m.t.Fatalf("the applies overlapped:\n%s", strings.Join(m.log(), "\n"))
	}
	m.checkout(secondOrder).exits(0, "destroy", m.stack, "--yes")
	m.expectNothingLeft()
}

func TestTheLockIsHeldAtThePrompt(t *testing.T) {
	t.Parallel()
	m := newMachine(t, startStore(t, "files"), "u")
	asking := m.checkout(firstOrder).command("apply", m.stack)
	terminal, err := pty.StartWithSize(asking, &pty.Winsize{Rows: 50, Cols: 120})
	m.must(err)
	defer func() { _, _ = terminal.Close(), asking.Wait() }()
	for shown, chunk := "", make([]byte, 4096); !strings.Contains(shown, "Apply this plan?"); {
		n, err := terminal.Read(chunk)
		if shown += string(chunk[:n]); err != nil {
			t.Fatalf("it never asked:\n%s", shown)
		}
	}
	_, refusal := m.checkout(firstOrder).exits(4, "apply", m.stack, "--yes")
	m.expectText(refusal, fmt.Sprint(asking.Process.Pid))
}

func TestARunThatLostItsLockStartsNothingMore(t *testing.T) {
	t.Parallel()
	m := newMachine(t, startStore(t, "files"), "u")
	m.apply(firstOrder)
	b, release := m.startHeld(m.checkout(secondOrder), "detach disks[data]")
	s := m.checkout(secondOrder)
	s.exits(0, "recover", m.stack, "--unlock")
	time.Sleep(time.Second) // A run looks at its lock no more often.
	m.clearLog()
	if release(); b.code() != 1 || len(m.log()) > 0 {
		t.Fatalf("exit code %d, and these ran: %q\n%s", b.code(), m.log(), &b.output)
	}
	m.expectText(b.output.String(), "cleared this run's lock")
	history, _ := s.exits(0, "history")
	m.expectText(history, "recover succeeded", "--unlock", "apply crashed")

	// Nobody else had written the state, so the result of the delete is in it.
	if m.converge(s, secondOrder); slices.Contains(m.log(), "begin detach disks[data]") {
		t.Error("the delete ran again")
	}
}

// Putting back what `during` holds is a run of its own, which starts by storing the state that the last one left.
func TestRestoringNeverWritesOverAnothersState(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	m := newMachine(t, stateStore{url: "file://" + root}, "u")
	m.apply(firstOrder)
	checkpoint := filepath.Join(root, ".pulumi", "stacks", "u", "dev.json")
	backup := m.read(checkpoint)
	b, release := m.startHeld(m.checkout(secondOrder), "detach disks[data]")
	m.must(os.RemoveAll(filepath.Join(root, ".pulumi", "platc", "journals")))
	m.must(os.WriteFile(checkpoint, backup, 0o644))
	if release(); b.code() != 1 || string(m.read(checkpoint)) != string(backup) {
		t.Fatalf("exit code %d, or the state was written:\n%s", b.code(), &b.output)
	}
	aside, _ := filepath.Glob(filepath.Join(root, ".pulumi", "platc", "rejected", "u", "dev", "*.json"))
	if len(aside) != 1 {
		t.Fatalf("set aside: %q\n%s", aside, &b.output)
	}
	m.expectText(b.output.String(), aside[0])

	s := m.checkout(secondOrder)
	s.exits(0, "pulumi", m.stack, "--", "stack", "import", "--file", aside[0])
	m.converge(s, secondOrder)
}
