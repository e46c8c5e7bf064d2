package program

import (
	"encoding/hex"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/internal/model/addr"
)

// Note stores what ledger.Note gives, once a run for each owner. When it returns, a crash cannot lose it.
func (w *Walk) Note(owner addr.Address, note resource.PropertyMap) error {
	name := hex.EncodeToString([]byte(owner.String()))
	_, err := w.monitor.register(&pulumirpc.RegisterResourceRequest{Type: ledger.NoteType, Name: name, Parent: string(w.State.Root())}, note)
	return err
}
