package main

import (
	"cmp"
	"context"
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
	prefixes  int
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
}

type measurement struct {
	wall, cpu time.Duration
	// memory is the highest sum of the resident bytes of all the command's processes. It is 0 if none was read.
	memory int
	runs   int
}

// median gives the run with the middle time, and the highest memory of any run.
func (b *bench) median(ctx context.Context, c benchCase, tool string, runs int) measurement {
	const enough = 10 * time.Second
	var all []measurement
	var w *workspace
	var timed command
	memory := 0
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
		all, memory, spent = append(all, m), max(memory, m.memory), spent+time.Since(started)
	}
	slices.SortFunc(all, func(a, b measurement) int { return cmp.Compare(a.wall, b.wall) })
	middle := all[(len(all)-1)/2]
	middle.memory, middle.runs = memory, len(all)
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

	if output, _ := os.ReadFile(log.Name()); err != nil || !strings.Contains(string(output), c.proof) {
		w.t.Fatalf("%s %q: %v, want success and %q in:\n%s", w.tool, c.args, err, c.proof, output[max(0, len(output)-2000):])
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
