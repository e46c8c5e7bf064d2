package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// workScript is every slow step: `sh work NAME SECONDS` sleeps, and logs when it began and ended.
const workScript = `began=$(date +%s%N)
sleep "$2"
echo "$1 $began $(date +%s%N)" >>work.log
`

// workLog has the steps that ran, by name.
type workLog map[string]struct{ began, ended time.Duration }

// logged has a command count only if it ran these sequences of steps, each in its order, and no other step.
// The steps of the set-up are forgotten.
func (w *workspace) logged(c command, criticalPath time.Duration, sequences ...[]string) command {
	w.must(os.RemoveAll(filepath.Join(w.dir, "work.log")))
	c.inspect = func(m *measurement) {
		w.must(w.workLog().follows(sequences))
		m.criticalPath = criticalPath
	}
	return c
}

func (w *workspace) workLog() workLog {
	log := workLog{}
	for line := range strings.Lines(w.read("work.log")) {
		var name string
		var began, ended int64
		_, err := fmt.Sscan(line, &name, &began, &ended)
		if _, twice := log[name]; err != nil || twice {
			w.t.Fatalf("%s logged a step twice, or without its times: %s", w.tool, line)
		}
		log[name] = struct{ began, ended time.Duration }{time.Duration(began), time.Duration(ended)}
	}
	return log
}

func (log workLog) follows(sequences [][]string) error {
	expected := 0
	for _, sequence := range sequences {
		expected += len(sequence)
		for i, name := range sequence {
			if step, ran := log[name]; !ran {
				return fmt.Errorf("the step %s did not run", name)
			} else if i > 0 && step.began < log[sequence[i-1]].ended {
				return fmt.Errorf("the step %s began before %s had ended", name, sequence[i-1])
			}
		}
	}
	if len(log) != expected {
		return fmt.Errorf("%d steps ran, want %d", len(log), expected)
	}
	return nil
}
