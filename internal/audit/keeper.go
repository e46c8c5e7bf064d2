package audit

import (
	"context"
	"io"

	"github.com/platc/platc/backends"
)

// Keeper is a backends.Stack that has a history. It is apart from that interface, which is a promise to outside programs.
type Keeper interface {
	// Shelf is nil where the store has no place for one.
	Shelf() Shelf
	// Holders hold the stack's lock. Unlike Stack.Status it does not read the state, which a crash may have damaged.
	Holders(ctx context.Context) ([]backends.Holder, error)
	// Redact blanks the secrets that the state holds, and these others. It needs the state's key.
	Redact(ctx context.Context, text string, others []string) (string, error)
	// WitnessedCommand is Stack.Command. If the command may write, it runs inside witness.
	WitnessedCommand(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer, witness Witness) (int, error)
}

// Witness is called while the stack is locked, and must call run, which gives the command's exit code.
type Witness func(run func() (int, error)) (int, error)

// ShelfOf is nil for a stack that has no history.
func ShelfOf(stack backends.Stack) Shelf {
	if keeper, ok := stack.(Keeper); ok {
		return keeper.Shelf()
	}
	return nil
}
