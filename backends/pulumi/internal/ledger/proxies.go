package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// The engine wants a dependency registered before its dependent, and starts the provider of whatever is registered.
// An entry that an apply leaves out must be neither, so the dependent is registered against a proxy, which has no provider:
//
//	in the run    app.server ─▶ proxy ┄┄ names ┄┄ db.server        ─▶ is "depends on"
//	once read     app.server ───────────────────▶ db.server
//
// A proxy is stored before its dependents are, so no crash loses the edge.

const proxied = "urn"

// ProxyOf gives the URN and the inputs of the proxy for an entry.
func (l *Ledger) ProxyOf(urn resource.URN) (resource.URN, resource.PropertyMap) {
	sum := sha256.Sum256([]byte(urn))
	return l.urn("", ProxyType, hex.EncodeToString(sum[:10])), resource.PropertyMap{proxied: resource.NewProperty(string(urn))}
}

// foldProxies points the dependents of each proxy at the entry that it names, and drops it.
func (l *Ledger) foldProxies() {
	named := map[resource.URN]resource.URN{}
	l.Entries = slices.DeleteFunc(l.Entries, func(e *Entry) bool {
		if e.Type == ProxyType {
			named[e.URN] = resource.URN(e.Inputs[proxied].StringValue())
		}
		return e.Type == ProxyType
	})
	if len(named) == 0 {
		return
	}
	for _, e := range l.Entries {
		e.rewrite(named)
	}
	for i, op := range l.Pending {
		l.Pending[i].Resource = op.Resource.Copy()
		(&Entry{State: l.Pending[i].Resource}).rewrite(named)
	}
	l.arrange()
}
