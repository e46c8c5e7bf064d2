package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/platc/platc/internal/testing/testbed"
)

// bench is what the cases of one run share.
type bench struct {
	t        testbed.T
	dir      string
	programs map[string]string

	bucketURL string
	bucketEnv []string
	motoURL   string
	motoEnv   []string
	// prefixes counts the names that runs have taken in those two servers.
	prefixes int
}

func (b *bench) must(err error) {
	if err != nil {
		b.t.Fatalf("%v", err)
	}
}

// A command counts only if it succeeds and prints proof that it did the work.
type command struct {
	args  []string
	proof string
	// times is how often the proof must be printed, if more than once.
	times int
	// inspect, which may be nil, checks what the command left behind and adds figures from it.
	inspect func(*measurement)
	// limit, if set, is when the command is killed. Its figures are then lower bounds.
	limit time.Duration
}

type measurement struct {
	wall, cpu time.Duration
	// memory is the highest sum of the resident bytes of all the command's processes. It is 0 if none was read.
	memory int
	runs   int
	cutOff bool

	// The rest are set by the cases that they are about.
	criticalPath, outage time.Duration
	stateBytes, starts   int
}

// median gives the run with the middle time, and the highest memory of any run.
func (b *bench) median(ctx context.Context, c benchCase, tool string, runs int) measurement {
	const enough = 10 * time.Second
	if c.once {
		runs = 1
	}
	var all []measurement
	var w *workspace
	var timed command
	peak := 0
	for spent := time.Duration(0); len(all) < runs && spent < enough; {
		started := time.Now()
		if w == nil || !c.readOnly {
			w = b.workspace(c, tool)
			timed = c.prepare(ctx, w)
		}
		if c.readOnly {
			started = time.Now()
		}
		m := w.run(ctx, timed)
		all, peak, spent = append(all, m), max(peak, m.memory), spent+time.Since(started)
	}
	slices.SortFunc(all, func(a, b measurement) int { return cmp.Compare(a.wall, b.wall) })
	middle := all[(len(all)-1)/2]
	middle.memory, middle.runs = peak, len(all)
	return middle
}

func (w *workspace) run(ctx context.Context, c command) measurement {
	program := w.programs[w.tool]
	if w.tool == pulumi {
		program = w.programs[platc]
	}
	// A pipe would have this process compete for the CPU.
	log, err := os.Create(filepath.Clean(w.dir + ".log"))
	w.must(err)
	defer log.Close()
	if c.limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.limit)
		defer cancel()
	}
	cmd := exec.CommandContext(ctx, program, c.args...) //nolint:gosec // The programs are the ones to time.
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.dir, w.env, log, log

	started := time.Now()
	w.must(cmd.Start())
	ended, peak := make(chan struct{}), make(chan int)
	go func() { peak <- peakMemory(cmd.Process.Pid, ended) }()
	err = cmd.Wait()
	wall := time.Since(started)
	close(ended)
	m := measurement{wall: wall, cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), memory: <-peak}

	if m.cutOff = err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded); m.cutOff {
		return m
	}
	if output, _ := os.ReadFile(log.Name()); err != nil || strings.Count(string(output), c.proof) < max(1, c.times) {
		w.t.Fatalf("%s %q: %v, want success and %d of %q in:\n%s", w.tool, c.args, err, max(1, c.times), c.proof, output[max(0, len(output)-2000):])
	}
	if c.inspect != nil {
		c.inspect(&m)
	}
	return m
}

// peakMemory samples until the command has ended. A process's own high-water mark covers the gaps between samples.
func peakMemory(pid int, ended <-chan struct{}) (peak int) {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		select {
		case <-ended:
			return peak
		case <-time.After(pause):
		}
		sum := 0
		for _, member := range testbed.Family(pid) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", member))
			sum += kilobytes(string(status), "VmRSS") << 10
			peak = max(peak, sum, kilobytes(string(status), "VmHWM")<<10)
		}
	}
}

func kilobytes(text, name string) (n int) {
	_, _ = fmt.Sscan(procField(text, name), &n) // what is missing counts as 0
	return n
}

// procField reads a `name: value` line, as the files of /proc have them.
func procField(text, name string) string {
	for line := range strings.Lines(text) {
		if key, content, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(content)
		}
	}
	return ""
}
