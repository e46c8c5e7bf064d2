package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/progress"
)

const (
	frameInterval = 100 * time.Millisecond
	// remindEvery keeps a log from looking stuck, and CI from ending a silent job.
	remindEvery = 30 * time.Second
)

// Progress shows events as they happen. It only ever writes: it reads no input, changes no mode of
// the terminal and catches no signal, so however the process ends, the terminal is as it was.
type Progress struct {
	w     io.Writer
	live  bool
	style Style
	now   func() time.Time
	stop  chan struct{}
	// turn lets one Suspend run at a time.
	turn sync.Mutex

	mu             sync.Mutex
	stacks         []*activity
	steps          []*activity
	seen           map[string]bool
	ended          int
	pending        strings.Builder
	drawn          []string
	paused, closed bool
}

// An activity is a running stack or step.
type activity struct {
	progress.Event
	since, told time.Time
	// finished counts a stack's steps.
	finished, failed int
}

// NewProgress starts a display. A live one redraws its last lines in place; any other writes a line for each event.
func NewProgress(w io.Writer, live bool, s Style) *Progress {
	p := newProgress(w, live, s, time.Now)
	go func() {
		ticker := time.NewTicker(frameInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				p.tick()
			case <-p.stop:
				return
			}
		}
	}()
	return p
}

func newProgress(w io.Writer, live bool, s Style, now func() time.Time) *Progress {
	return &Progress{w: w, live: live, style: s, now: now, stop: make(chan struct{}), seen: map[string]bool{}}
}

// Event shows one event. It may be called from many goroutines.
func (p *Progress) Event(e progress.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.Stack, e.Address = Escape(e.Stack), strings.TrimSuffix(Escape(e.Address), " (wait)")
	started := &activity{Event: e, since: p.now(), told: p.now()}
	switch e.Kind {
	case progress.StackStarted:
		p.seen[e.Stack] = true
		take(&p.stacks, e)
		p.stacks = append(p.stacks, started)
		if !p.live {
			p.say(e.Stack, "", e.Text, "")
		}
	case progress.StackEnded:
		p.endStack(e)
	case progress.PhaseStarted:
		if stack := p.stack(e.Stack); stack != nil {
			stack.Phase, stack.Phases = e.Phase, e.Phases
		}
		if e.Phases > 1 {
			p.say(e.Stack, p.style.paint(fmt.Sprintf("phase %d of %d", e.Phase, e.Phases), bold), "", "")
		}
	case progress.StepStarted:
		p.steps = append(p.steps, started)
		if !p.live {
			p.say(e.Stack, p.subject(e), started.doing(), "")
		}
	case progress.StepDone, progress.StepFailed:
		p.endStep(e)
	case progress.Message:
		p.say(e.Stack, p.style.paint(e.Address, faint), e.Text, "")
	}
	// A live display writes on its next frame, so that a burst of events costs one redraw.
	if !p.live || p.closed {
		p.flush()
	}
}

// Suspend takes the display away while f prints or prompts. Events in the meantime are shown afterwards.
func (p *Progress) Suspend(f func()) {
	p.turn.Lock()
	defer p.turn.Unlock()
	p.mu.Lock()
	p.draw(nil)
	p.paused = true
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.paused = false
		p.flush()
	}()
	f()
}

// Close writes what is left and takes the display away. It may be called twice.
func (p *Progress) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.closed = true
		close(p.stop)
		p.flush()
	}
}

func (p *Progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	for _, step := range p.steps {
		if !p.live && !p.closed && now.Sub(step.told) >= remindEvery {
			step.told = now
			p.say(step.Stack, p.subject(step.Event), "still "+step.doing(), step.clock(now))
		}
	}
	p.flush()
}

func (p *Progress) flush() {
	switch {
	case p.paused:
	case p.live && !p.closed:
		p.draw(p.frame())
	default:
		p.draw(nil)
	}
}

func (p *Progress) stack(name string) *activity {
	if i := slices.IndexFunc(p.stacks, func(a *activity) bool { return a.Stack == name }); i >= 0 {
		return p.stacks[i]
	}
	return nil
}

// take removes the activity that e ends. One address may run twice at once, as a step and as its wait.
func take(running *[]*activity, e progress.Event) *activity {
	i := slices.IndexFunc(*running, func(a *activity) bool {
		return a.Stack == e.Stack && a.Address == e.Address && (e.Action == "" || (a.Action == plan.Wait) == (e.Action == plan.Wait))
	})
	if i < 0 {
		return nil
	}
	taken := (*running)[i]
	*running = slices.Delete(*running, i, i+1)
	return taken
}

func (p *Progress) endStack(e progress.Event) {
	p.steps = slices.DeleteFunc(p.steps, func(a *activity) bool { return a.Stack == e.Stack })
	p.ended++
	stack := take(&p.stacks, e)
	// On a terminal, the plan of a lone stack comes next and says the same.
	if lonePlan := p.live && len(p.seen) == 1 && stack != nil && stack.Text == "planning"; !lonePlan {
		p.say(e.Stack, "", e.Text, p.took(stack))
	}
}

func (p *Progress) endStep(e progress.Event) {
	step := take(&p.steps, e)
	if step != nil {
		e.Action = cmp.Or(e.Action, step.Action)
	}
	stack := cmp.Or(p.stack(e.Stack), &activity{})
	if e.Kind == progress.StepFailed {
		stack.failed++
		p.say(e.Stack, spaced(p.subject(e), p.style.badge("failed", red)), e.Text, p.took(step))
		return
	}
	stack.finished++
	p.say(e.Stack, p.subject(e), cmp.Or(verbs[e.Action].done, "done"), p.took(step))
}

func (p *Progress) took(a *activity) string {
	if a == nil {
		return ""
	}
	elapsed := p.now().Sub(a.since)
	if elapsed < 10*time.Second {
		return fmt.Sprintf("%.1fs", elapsed.Seconds())
	}
	return span(elapsed)
}

func (p *Progress) subject(e progress.Event) string { return p.style.sign(e.Action) + " " + e.Address }

// say queues an event's line. Further lines of its text name the stack too, because stacks interleave.
func (p *Progress) say(stack, subject, text, aside string) {
	if aside != "" {
		aside = p.style.paint("("+aside+")", faint)
	}
	stack = p.style.paint(stack, faint)
	for i, line := range visible.Lines(text) {
		if i > 0 {
			subject, aside = "  "+p.style.paint("│", faint), ""
		}
		p.pending.WriteString(spaced(stack, subject, line, aside) + "\n")
	}
}

var verbs = map[plan.Action]struct{ doing, done string }{
	plan.Create: {"creating", "created"}, plan.Update: {"updating", "updated"},
	plan.Replace: {"replacing", "replaced"}, plan.Delete: {"deleting", "deleted"},
	plan.Adopt: {"adopting", "adopted"}, plan.Move: {"moving", "moved"}, plan.Wait: {"waiting", "waited"},
}

func (a *activity) doing() string {
	text := cmp.Or(verbs[a.Action].doing, "running")
	if a.Action != plan.Wait {
		return text
	}
	if a.Delay > 0 {
		text += " " + span(a.Delay)
	}
	if a.Text != "" {
		text += ": " + Escape(strings.TrimSpace(a.Text))
	}
	if a.Timeout > 0 {
		text += ", for at most " + span(a.Timeout)
	}
	return text
}

// clock counts a wait down, first its delay and then its timeout. Anything else counts up.
func (a *activity) clock(now time.Time) string {
	elapsed := now.Sub(a.since)
	left := func(total time.Duration) string { return span(total - elapsed + time.Second - 1) }
	switch {
	case elapsed < a.Delay:
		return left(a.Delay) + " left"
	case a.Timeout > 0 && elapsed < a.Delay+a.Timeout:
		return "times out in " + left(a.Delay+a.Timeout)
	}
	return span(elapsed.Truncate(time.Second))
}

// span drops the fractions of a second from a longer duration.
func span(d time.Duration) string {
	if d >= time.Second {
		d = d.Truncate(time.Second)
	}
	return plan.Duration(d)
}
