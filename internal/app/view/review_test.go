package view

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

func TestOnlyAPlainYApproves(t *testing.T) {
	key := func(r rune) tea.Msg { return tea.KeyPressMsg{Code: r, Text: string(r)} }
	enter := tea.KeyPressMsg{Code: tea.KeyEnter}
	for name, c := range map[string]struct {
		input []tea.Msg
		want  verdict
	}{
		"y":         {[]tea.Msg{key('j'), key('y')}, approve},
		"enter":     {[]tea.Msg{enter, enter, enter, enter, enter, enter, enter, enter, enter, enter, enter, enter}, undecided},
		"not plain": {[]tea.Msg{tea.KeyPressMsg{Code: 'y', Mod: tea.ModAlt}, tea.KeyPressMsg{Code: 'y', Mod: tea.ModCtrl}, tea.PasteMsg{Content: "y"}}, undecided},
		"n, then y": {[]tea.Msg{key('n'), key('y')}, decline},
		"q":         {[]tea.Msg{key('q')}, decline},
		"esc":       {[]tea.Msg{tea.KeyPressMsg{Code: tea.KeyEscape}}, decline},
		"ctrl-c":    {[]tea.Msg{tea.KeyPressMsg{Code: 'c', Mod: tea.ModCtrl}}, interrupted},
	} {
		screen := newReviewScreen(report.Of(richPlan(t)), Style{})
		for _, msg := range c.input {
			screen.Update(msg)
		}
		if screen.verdict != c.want {
			t.Errorf("%s: got verdict %d", name, screen.verdict)
		}
	}
}

func TestSpaceReadsTheWholePlan(t *testing.T) {
	p := richPlan(t)
	vm := &p.Stacks[0].Components[3]
	vm.Changes = append(vm.Changes, changeOf(plan.Create, "vm.long", plan.Diff{Path: "p", After: strings.Repeat("x", 900) + "§"}))
	for _, size := range []tea.WindowSizeMsg{{Width: 120, Height: 30}, {Width: 80, Height: 12}, {Width: 44, Height: 8}} {
		screen := newReviewScreen(report.Of(p), Style{Color: true})
		screen.Update(size)
		contains(t, screen.draw(), "deletes on 2 unseen pages")
		var seen string
		for range 200 {
			lines := strings.Split(screen.draw(), "\n")
			if len(lines) != size.Height || widest(lines, 1000, func(line string) string { return line }) > size.Width {
				t.Fatalf("the screen is not %v:\n%s", size, screen.draw())
			}
			seen += screen.draw()
			screen.press("space")
		}
		contains(t, seen, "GUARD LIFTED", "remote_logging", "environment.SIZE", "§", "spec.hard.cpu", "reporting.host", "reporting.backups")
		lacks(t, screen.draw(), "unseen")
	}
}

func TestLinePrompts(t *testing.T) {
	for input, want := range map[string]bool{"y\n": true, "yes\r\n": true, "\n": false, "n\n": false, "yy\n": false, "y": false, "": false} {
		if got, err := Review(t.Context(), strings.NewReader(input), io.Discard, richPlan(t), Style{}); got != want || err != nil {
			t.Errorf("%q: got %v, %v", input, got, err)
		}
	}
	in := strings.NewReader("user1/prod\ny\nUSER1/PROD\n\nuser1/prod \nuser1/prod")
	for i, want := range []bool{true, false, false, false, true, false, false} {
		if got, err := Confirm(t.Context(), in, io.Discard, "Name:", "user1/prod"); got != want || err != nil {
			t.Errorf("line %d: got %v, %v", i+1, got, err)
		}
	}
}

func TestConfirmIsInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	in, keyboard := io.Pipe()
	defer func() { _ = keyboard.Close() }()
	go func() {
		_, _ = io.WriteString(keyboard, "half")
		cancel()
	}()
	if got, err := Confirm(ctx, in, io.Discard, "Name:", "half"); got || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", got, err)
	}
}
