//go:build unix

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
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
	locks := m.status(checkouts[0]).Locks
	release()
	if winner.code() != 0 || loser.code() != 4 {
		m.t.Fatalf("exit codes %d and %d, want 0 and 4:\n%s\n%s", winner.code(), loser.code(), &winner.output, &loser.output)
	}
	if host, _ := os.Hostname(); len(locks) != 1 || locks[0].PID != winner.Process.Pid || locks[0].Host != host {
		m.t.Fatalf("status gave the locks %+v, want that of %d", locks, winner.Process.Pid)
	}
	m.expectText(loser.output.String(), locks[0].User+"@"+locks[0].Host, fmt.Sprint(locks[0].PID), locks[0].Since.UTC().Format(time.TimeOnly))
	m.converge(checkouts[0], firstOrder)
}

// waitForTheHolder meets the lock in the middle one of an apply's phases.
func (m *machine) waitForTheHolder() {
	holder, release := m.startHeld(m.checkout(secondOrder), "detach disks[data]")
	s := m.checkout(secondOrder)
	s.exits(2, "plan", "--exit-code")
	for _, command := range [][]string{
		{"apply", m.stack, "--yes", "--lock-timeout", "100ms"}, {"destroy", m.stack, "--yes"}, {"recover", m.stack},
		{"pulumi", m.stack, "--", "state", "unprotect", "--all", "--yes"},
	} {
		_, refusal := s.exits(4, command...)
		m.expectText(refusal, fmt.Sprint(holder.Process.Pid))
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
