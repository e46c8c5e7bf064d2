package view

import (
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/term"
)

// AskHidden reads one line from a terminal without showing it. Ctrl-C and Ctrl-D end it with context.Canceled.
func AskHidden(ctx context.Context, keyboard *os.File, out io.Writer, prompt string) (string, error) {
	// The terminal stops echoing before the prompt shows, so nothing that answers the prompt is seen.
	before, err := term.MakeRaw(int(keyboard.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(keyboard.Fd()), before) }()
	type reply struct {
		line string
		err  error
	}
	replies := make(chan reply, 1)
	keys := &lineCounter{Reader: keyboard}
	go func() {
		line, err := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{keys, out}, "").ReadPassword(Escape(prompt) + " ")
		replies <- reply{line, err}
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case r := <-replies:
		// The rest of a paste would go to the shell.
		_ = discardTyped(keyboard)
		switch {
		case errors.Is(r.err, io.EOF):
			_ = writeString(out, "\r\n")
			return "", context.Canceled
		case keys.lost || keys.size > longestTyped:
			return "", errors.New("the value is too long to paste here, or has tabs or several lines; give it on stdin, as with `< FILE`")
		}
		return r.line, r.err
	}
}

// longestTyped is the length at which the terminal's line editor drops further keys, without a word.
const longestTyped = 4096

// lineCounter notices input that the line editor would leave out of the line.
type lineCounter struct {
	io.Reader
	size        int
	ended, lost bool
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	for _, b := range p[:n] {
		ending := b == '\r' || b == '\n'
		c.size, c.lost, c.ended = c.size+1, c.lost || b == '\t' || c.ended && !ending, c.ended || ending
	}
	return n, err
}
