package view

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/platc/platc/internal/app/view/visible"
)

// Confirm prints the prompt and reads one line, which must equal want but for the space around it.
// The end of input declines.
func Confirm(ctx context.Context, in io.Reader, out io.Writer, prompt, want string) (bool, error) {
	answer, err := ask(ctx, in, out, prompt)
	return err == nil && answer != "" && answer == want, err
}

// ask gives the empty answer for a line that was never finished.
func ask(ctx context.Context, in io.Reader, out io.Writer, prompt string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if err := writeString(out, strings.TrimRight(strings.Join(visible.Lines(prompt), "\n"), " ")+" "); err != nil {
		return "", err
	}
	type reply struct {
		line string
		err  error
	}
	replies := make(chan reply, 1)
	// A read cannot be cancelled. After Ctrl-C this one is left to end with the process.
	go func() {
		line, err := readLine(in)
		replies <- reply{line, err}
	}()
	select {
	case <-ctx.Done():
		_ = writeString(out, "\n")
		return "", ctx.Err()
	case r := <-replies:
		if errors.Is(r.err, io.EOF) {
			return "", writeString(out, "\n")
		}
		return strings.TrimSpace(r.line), r.err
	}
}

// readLine takes a byte at a time, so that the next prompt finds the next line.
func readLine(in io.Reader) (string, error) {
	var line []byte
	for b := make([]byte, 1); ; line = append(line, b[0]) {
		if _, err := io.ReadFull(in, b); err != nil {
			return "", err
		}
		if b[0] == '\n' {
			return string(line), nil
		}
	}
}
