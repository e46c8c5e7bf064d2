package view

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/term"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

// Review lets the operator step through the plan, and approve or decline all of it. Ctrl-C gives
// context.Canceled. The review's screen leaves nothing behind, and a terminal that cannot show it gets
// only a line prompt, so the caller prints the plan first.
func Review(ctx context.Context, in io.Reader, out io.Writer, p *plan.Plan, s Style) (approved bool, err error) {
	keyboard, ok := terminal(in)
	if _, screen := terminal(out); !ok || !screen || os.Getenv("TERM") == "dumb" {
		answer, err := ask(ctx, in, out, "Apply this plan? [y/N]")
		return err == nil && (strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")), err
	}
	// One key approves, so a y that was typed while platc was still planning must not count.
	if err := discardTyped(keyboard); err != nil {
		return false, fmt.Errorf("preparing the terminal: %w", err)
	}
	screen := newReviewScreen(report.Of(p), s)
	input := &lentKeyboard{File: keyboard}
	defer input.returned.Store(true)
	program := tea.NewProgram(screen, tea.WithContext(ctx), tea.WithInput(input), tea.WithOutput(out), tea.WithoutSignalHandler())
	input.ended = program.Quit
	_, err = program.Run()
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case screen.verdict == interrupted:
		return false, context.Canceled
	case err != nil:
		return false, err
	}
	return screen.verdict == approve, nil
}

func terminal(stream any) (*os.File, bool) {
	file, ok := stream.(*os.File)
	return file, ok && term.IsTerminal(int(file.Fd()))
}

// lentKeyboard is the keyboard for as long as one review lasts.
type lentKeyboard struct {
	*os.File
	// ended reports the end of input, after which Bubble Tea would wait for ever.
	ended func()
	// returned shuts out Bubble Tea's reader, which can outlive its program and take the next prompt's answer.
	returned atomic.Bool
}

func (in *lentKeyboard) Read(b []byte) (int, error) {
	if in.returned.Load() {
		return 0, io.EOF
	}
	n, err := in.File.Read(b)
	if errors.Is(err, io.EOF) {
		go in.ended()
	}
	return n, err
}
