package control

import (
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// Repair is a command that writes one stack without a plan. It leaves an entry in the history all the same.
type Repair struct {
	Platform *Platform
	Name     addr.Stack
	Stack    backends.Stack
	Message  string
	Warn     func(string)
}

func (r Repair) writer(ctx context.Context, command audit.Command) *audit.Writer {
	origin := r.Platform.Workspace.Origin(ctx, audit.Origin{Message: r.redactedMessage(ctx)}, "")
	return &audit.Writer{Shelf: audit.ShelfOf(r.Stack), Warn: r.Warn, Entry: audit.Entry{Stack: r.Name.String(), Command: command, Origin: origin}}
}

// redactedMessage blanks the stack's secrets, as an apply does. A repair must also work where the state cannot be opened.
// The message is withheld then, since an entry can never be corrected.
func (r Repair) redactedMessage(ctx context.Context) string {
	keeper, ok := r.Stack.(audit.Keeper)
	if !ok || r.Message == "" {
		return r.Message
	}
	// The state has only the whole of a text that was made from a secret. The spec has the secret itself.
	var known []string
	if program, _ := r.Platform.Workspace.Bind(r.Name); program != nil {
		known = program.Evaluate().Secrets()
	}
	message, err := keeper.Redact(ctx, r.Message, known)
	if err != nil {
		r.Warn("the message is not stored, since the state cannot be opened to check it for secrets: " + err.Error())
		return "(withheld)"
	}
	return message
}

// Recover runs work, which settles creates, while the caller holds the lock.
// flags say what it does. They have the addresses of --adopt without the ids, which may be secret.
func (r Repair) Recover(ctx context.Context, flags map[string][]string, work func() error) error {
	w := r.writer(ctx, audit.Recover)
	w.Entry.Flags = flags
	for _, address := range flags["retry"] {
		w.Entry.Of(address)
	}
	for _, address := range flags["adopt"] {
		w.Entry.Of(address).Planned[plan.Adopt]++
	}
	return w.Around(ctx, work)
}

// TakeIn stores what the stack's rescue files hold, while the caller holds the lock.
func (r Repair) TakeIn(ctx context.Context) error {
	return r.writer(ctx, audit.Rescue).Around(ctx, func() error { return r.Stack.Recover(ctx, nil, nil) })
}

var subcommand = regexp.MustCompile(`^[a-z][a-z-]*$`)

// Pulumi runs one of Pulumi's own commands. Of its arguments, which may be secret, the entry has only the URNs.
func (r Repair) Pulumi(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	keeper, ok := r.Stack.(audit.Keeper)
	if !ok {
		return r.Stack.Command(ctx, args, stdin, stdout, stderr)
	}
	return keeper.WitnessedCommand(ctx, args, stdin, stdout, stderr, func(run func() (int, error)) (code int, err error) {
		words := []string{string(audit.Pulumi), args[0]}
		if len(args) > 1 && subcommand.MatchString(args[1]) {
			words = append(words, args[1])
		}
		w := r.writer(ctx, audit.Command(strings.Join(words, " ")))
		if args[0] == "state" {
			w.Entry.Objects = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !strings.HasPrefix(arg, "urn:pulumi:") })
		}
		if err := w.Begin(ctx, nil); err != nil {
			return 0, err
		}
		code, err = run()
		outcome := audit.OutcomeOf(err)
		if err == nil && code != 0 {
			outcome = audit.Failed
		}
		return code, errors.Join(err, w.End(ctx, outcome))
	})
}
