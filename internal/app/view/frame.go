package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/platc/platc/internal/model/plan"
)

const (
	frameRows = 12
	barCells  = 12
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// size asks the kernel, not the terminal, and so follows a resize without a signal.
func (p *Progress) size() (columns, rows int) {
	if file, ok := p.w.(interface{ Fd() uintptr }); ok {
		if columns, rows, err := term.GetSize(int(file.Fd())); err == nil && columns > 1 && rows > 0 {
			return columns, max(1, min(frameRows, rows-2))
		}
	}
	return cmp.Or(max(p.style.Width, 0), 80), frameRows
}

// frame is the lines that update in place: each running stack, with its running steps below it.
func (p *Progress) frame() []string {
	now := p.now()
	columns, rows := p.size()
	var lines []string
	fleet := len(p.seen) > 1 && len(p.stacks) > 0
	if fleet {
		rows--
	}
	// Stacks come before their steps, and a wait before other steps, which are over sooner.
	steps := slices.Clone(p.steps)
	slices.SortStableFunc(steps, func(a, b *activity) int { return waitsFirst(a) - waitsFirst(b) })
	stacks, hidden := p.stacks, 0
	if all := len(stacks) + len(steps); all > rows {
		room := max(0, rows-1)
		stacks = stacks[:min(len(stacks), room)]
		steps = steps[:room-len(stacks)]
		hidden = all - room
	}
	addresses := widest(steps, 40, func(a *activity) string { return a.Address })
	addSteps := func(of func(*activity) bool) {
		for _, step := range steps {
			if of(step) {
				lines = append(lines, p.stepLine(step, addresses, now))
			}
		}
	}
	for _, stack := range stacks {
		lines = append(lines, p.stackLine(stack, now))
		addSteps(func(step *activity) bool { return step.Stack == stack.Stack })
	}
	addSteps(func(step *activity) bool { return p.stack(step.Stack) == nil })
	if hidden > 0 {
		lines = append(lines, p.style.paint(fmt.Sprintf("  … and %d more", hidden), faint))
	}
	if fleet {
		lines = append(lines, p.style.paint(fmt.Sprintf("Stacks: %d running, %d finished", len(p.stacks), p.ended), bold))
	}
	for i, line := range lines {
		// A line that wrapped would put the next redraw out by a row.
		lines[i] = ansi.Truncate(line, columns-1, "…")
	}
	return lines
}

func waitsFirst(a *activity) int {
	if a.Action == plan.Wait {
		return 0
	}
	return 1
}

func (p *Progress) stackLine(a *activity, now time.Time) string {
	s := p.style
	facts := []string{Escape(a.Text)}
	if a.Phases > 1 {
		facts = append(facts, fmt.Sprintf("phase %d of %d", a.Phase, a.Phases))
	}
	if a.finished > 0 {
		facts = append(facts, fmt.Sprintf("%d done", a.finished))
	}
	if a.failed > 0 {
		facts = append(facts, s.paint(fmt.Sprintf("%d failed", a.failed), bold, red))
	}
	glyph := spinner[int(max(0, now.Sub(a.since))/frameInterval)%len(spinner)]
	return spaced(s.paint(string(glyph), cyan)+" "+s.paint(a.Stack, bold), strings.Join(facts, ", "), s.paint(a.clock(now), faint))
}

func (p *Progress) stepLine(a *activity, addresses int, now time.Time) string {
	s := p.style
	head := "    " + s.sign(a.Action) + " " + pad(a.Address, addresses)
	if a.Action != plan.Wait {
		return spaced(head, a.doing(), s.paint(a.clock(now), faint))
	}
	bar := ""
	if elapsed := max(0, now.Sub(a.since)); elapsed < a.Delay {
		full := int(barCells * elapsed / a.Delay)
		bar = s.paint(strings.Repeat("━", full), blue) + s.paint(strings.Repeat("─", barCells-full), faint)
	}
	// The countdown comes before the text, which a narrow terminal cuts.
	return spaced(head, bar, s.paint(a.clock(now), blue), cmp.Or(Escape(a.Text), "waiting"))
}

// draw replaces the last frame with the queued lines and a new frame, in one write.
// The cursor rests below the frame, where the echo of a Ctrl-C disturbs nothing.
func (p *Progress) draw(frame []string) {
	if p.pending.Len() == 0 && slices.Equal(frame, p.drawn) {
		return
	}
	var b strings.Builder
	if len(p.drawn) > 0 {
		b.WriteString("\r" + ansi.CursorUp(len(p.drawn)) + ansi.EraseScreenBelow)
	}
	b.WriteString(p.pending.String())
	for _, line := range frame {
		b.WriteString(line + "\n")
	}
	p.pending.Reset()
	p.drawn = frame
	// An apply must not stop because its progress cannot be shown.
	_ = writeString(p.w, b.String())
}
