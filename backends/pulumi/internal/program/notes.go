package program

import (
	"encoding/hex"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
)

// Note stores a note, once a run for each owner and turn. When it returns, a crash cannot lose it.
func (w *Walk) Note(note rules.Note) error {
	name := hex.EncodeToString([]byte(note.Owner.String())) + string(note.Turn)
	request := &pulumirpc.RegisterResourceRequest{Type: ledger.NoteType, Name: name, Parent: string(w.State.Root())}
	_, err := w.monitor.register(request, property.ToMap(note.Encode()))
	return err
}
