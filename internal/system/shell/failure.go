package shell

import (
	"cmp"
	"errors"
	"strings"

	"github.com/platc/platc/internal/model/redact"
	"github.com/platc/platc/internal/model/value"
)

// ErrSignaled is in the error of a command that a signal from outside platc has ended, so that it could not clean up.
var ErrSignaled = errors.New("the command was killed from outside")

// wasKilled tells by its exit code whether a process did not end by itself. Go gives -1 for a signal.
// Windows has no signals: the system ends a process with a code of its own, from 0xC0000000 up, Stop-Process does with -1,
// and the sh of Git for Windows gives a signal's number times 256. Only taskkill's 1 looks like any other failure.
func wasKilled(system string, code int) bool {
	if system != "windows" {
		return code < 0
	}
	const lastSignal = 64
	return code < 0 || int64(code) >= 0xC0000000 || code > 0 && code%256 == 0 && code/256 <= lastSignal
}

// How much of a command's output goes into its error.
const (
	tailLines = 20
	tailBytes = 4000
)

type failure struct {
	message string
	cause   error
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.cause }

func (c Command) failure(cause error, output Output) error {
	message := c.Secrets.Text(cause.Error())
	stdout, stderr := strings.TrimSpace(output.Stdout), strings.TrimSpace(output.Stderr)
	if c.SecretStdout && stdout != "" {
		var printed redact.Filter
		printed.Add(stdout)
		stdout, stderr = value.SecretText, printed.Text(c.Secrets.Text(stderr))
	}
	if c.SecretStderr && stderr != "" {
		stderr = value.SecretText
	}
	said := tail(c.Secrets.Text(cmp.Or(stderr, stdout)))
	switch {
	case strings.Contains(said, "\n"):
		message += ":\n" + said
	case said != "":
		message += ": " + said
	}
	return &failure{message: message, cause: cause}
}

func tail(text string) string {
	lines := strings.Split(text[max(0, len(text)-tailBytes):], "\n")
	kept := strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
	if len(kept) < len(text) {
		return "…" + strings.ToValidUTF8(kept, "")
	}
	return text
}
