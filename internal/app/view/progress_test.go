package view

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
)

// A rig is a display whose time passes only when it is told to.
type rig struct {
	*Progress
	out strings.Builder
	at  time.Time
}

func newRig(live bool) *rig {
	r := &rig{}
	r.Progress = newProgress(&r.out, live, Style{Width: 80}, func() time.Time { return r.at })
	return r
}

func (r *rig) after(d time.Duration, e progress.Event) {
	r.at = r.at.Add(d)
	r.tick()
	if e.Stack == "" {
		e.Stack = "a/prod"
	}
	r.Event(e)
}

var erase = regexp.MustCompile(`\r\x1b\[(\d*)A\x1b\[J`)

// screen is what a terminal shows after the output so far.
func (r *rig) screen() string {
	r.tick()
	var lines []string
	erasures := erase.FindAllStringSubmatch(r.out.String(), -1)
	for i, text := range erase.Split(r.out.String(), -1) {
		if i > 0 {
			up, _ := strconv.Atoi(erasures[i-1][1])
			lines = lines[:len(lines)-max(1, up)]
		}
		for line := range strings.Lines(text) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "")
}

func TestProgressGolden(t *testing.T) {
	for name, live := range map[string]bool{"progress-lines.txt": false, "progress-live.txt": true} {
		r, frames := newRig(live), ""
		r.after(0, progress.Event{Kind: progress.StackStarted, Text: "applying"})
		r.after(0, progress.Event{Kind: progress.PhaseStarted, Phase: 1, Phases: 2})
		r.after(0, progress.Event{Kind: progress.StepStarted, Address: "web.ingress", Action: plan.Delete})
		r.after(1200*time.Millisecond, progress.Event{Kind: progress.StepDone, Address: "web.ingress", Action: plan.Delete})
		r.after(0, progress.Event{Kind: progress.StepStarted, Address: "lb.controller", Action: plan.Wait, Text: "until no balancer is left", Delay: time.Minute, Timeout: 10 * time.Minute})
		r.after(0, progress.Event{Kind: progress.StepStarted, Address: "vm.disks[data]", Action: plan.Create})
		r.after(20*time.Second, progress.Event{Kind: progress.Message, Address: "vm.disks[data]", Text: "formatting"})
		frames += r.screen() + "--\n"
		r.after(11*time.Second, progress.Event{Kind: progress.StepFailed, Address: "vm.disks[data]", Text: "exit status 1\ndisk full\n"})
		r.at = r.at.Add(time.Minute)
		frames += r.screen() + "--\n"
		r.after(0, progress.Event{Kind: progress.StepDone, Address: "lb.controller", Action: plan.Wait})
		r.after(0, progress.Event{Kind: progress.StackEnded, Text: "failed"})
		r.Close()
		if !live {
			frames = ""
			lacks(t, r.out.String(), "\x1b", "\r")
		}
		golden(t, name, frames+r.screen())
	}
}

func TestLiveFrameIsBounded(t *testing.T) {
	r := newRig(true)
	for i := range 50 {
		stack := fmt.Sprintf("user%d/prod", i)
		r.after(0, progress.Event{Kind: progress.StackStarted, Stack: stack, Text: strings.Repeat("applying ", 20)})
		r.after(0, progress.Event{Kind: progress.StepStarted, Stack: stack, Address: "a.b", Action: plan.Create})
		lines := strings.Split(strings.TrimSuffix(r.screen(), "\n"), "\n")
		if len(lines) > frameRows || widest(lines, 1000, func(line string) string { return line }) >= 80 {
			t.Fatalf("the frame is too large:\n%s", r.screen())
		}
	}
	contains(t, r.screen(), "Stacks: 50 running, 0 finished", "… and 90 more")
	r.Close()
	r.Close()
	if left := r.screen(); left != "" {
		t.Errorf("Close left %q", left)
	}
}

func TestSuspendHoldsEventsBack(t *testing.T) {
	r := newRig(true)
	r.after(0, progress.Event{Kind: progress.StackStarted, Text: "planning"})
	contains(t, r.screen(), "planning")
	r.Suspend(func() {
		r.after(0, progress.Event{Kind: progress.Message, Text: "meanwhile"})
		lacks(t, r.screen(), "planning", "meanwhile")
		r.out.WriteString("a prompt\n")
	})
	contains(t, r.screen(), "a prompt\na/prod  meanwhile\n", "planning")
	r.Event(progress.Event{Kind: progress.Message, Text: "of no stack"})
	lacks(t, r.screen(), "Stacks:")
}

func TestProgressLosesNoEvent(t *testing.T) {
	var out strings.Builder
	var senders sync.WaitGroup
	p := NewProgress(&out, true, Style{})
	for i := range 16 {
		senders.Go(func() {
			for j := range 50 {
				for _, kind := range []progress.Kind{progress.StepStarted, progress.StepDone} {
					p.Event(progress.Event{Kind: kind, Stack: fmt.Sprint(i), Address: fmt.Sprint(j), Action: plan.Create})
				}
				p.Suspend(func() {})
			}
		})
	}
	senders.Wait()
	p.Close()
	if n := strings.Count(out.String(), "created"); n != 800 {
		t.Errorf("%d steps are shown", n)
	}
}

func TestALonePlanLeavesNoLineOnATerminal(t *testing.T) {
	r := newRig(true)
	r.after(0, progress.Event{Kind: progress.StackStarted, Text: "planning"})
	r.after(0, progress.Event{Kind: progress.StackEnded, Text: "2 to create"})
	r.after(0, progress.Event{Kind: progress.StackStarted, Text: "applying"})
	r.after(0, progress.Event{Kind: progress.StackEnded, Text: "2 created"})
	contains(t, r.screen(), "2 created")
	lacks(t, r.screen(), "2 to create")
}
