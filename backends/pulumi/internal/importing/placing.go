package importing

import (
	"cmp"
	"crypto/rand"
	"slices"
	"time"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/migration"
)

// placement is an entry on its way to an address.
type placement struct {
	old   *entry
	to    *preview.Vacancy
	basis string
}

// isReady reports whether the vacancy's provider has an entry, or all that it takes to make one.
func (r *run) isReady(v *preview.Vacancy) bool {
	return r.state.Live(v.Provider.URN) != nil || !v.Provider.Inputs.ContainsUnknowns()
}

// put gives the state the entries, with the providers and parents that they need. It reports whether it has gained any.
func (r *run) put(placements []placement) bool {
	slices.SortFunc(placements, func(a, b placement) int { return cmp.Compare(a.to.URN, b.to.URN) })
	// An object may be the parent of another, and must then be there first.
	coming := map[resource.URN]bool{}
	for _, p := range placements {
		coming[p.to.URN] = true
	}
	added := map[resource.URN]*ledger.Entry{}
	var entries []*ledger.Entry
	add := func(e *ledger.Entry) { added[e.URN], r.added[e.URN], entries = e, true, append(entries, e) }
	for _, p := range placements {
		v, was := p.to, p.old.object
		if !r.isReady(v) {
			r.outcomes[p.old] = migration.Match{From: p.old.address, To: v.Address, Note: "not imported"}
			r.refuseUnready(v)
			continue
		}
		parent := v.Parent
		for _, above := range v.Above {
			switch {
			case r.state.Live(above.URN) != nil || added[above.URN] != nil || coming[above.URN]:
			case above.Role == ledger.Object:
				parent = r.state.URN(v.Owner, r.stack.Program.Resources[v.Owner.Node()].Token) // The apply that creates it puts that right.
			default:
				add(scaffoldOf(above))
				// A package's component may not have stored its inputs. An SDK has sent it its defaults.
				if declared := r.stack.Program.Resources[above.Owner.Node()]; declared != nil && declared.Inputs.HasDefaults() {
					r.state.Record.Defaults[above.Owner.String()] = true
				}
			}
		}
		add(&ledger.Entry{Place: v.Place, State: &pkgresource.State{
			Type: v.URN.Type(), URN: v.URN, Parent: parent, Custom: true, Provider: cmp.Or(r.state.Live(v.Provider.URN), added[v.Provider.URN]).Reference(),
			ID: was.ID, Inputs: was.Inputs, Outputs: was.Outputs, Created: p.old.created(), Modified: new(time.Now().UTC()),
			Protect: was.Protect && p.old.address != "", RetainOnDelete: was.RetainOnDelete && p.old.address != "",
			Taint: was.Taint, InitErrors: was.InitErrors, AdditionalSecretOutputs: was.AdditionalSecretOutputs, RefreshBeforeUpdate: was.RefreshBeforeUpdate,
		}})
		r.imported[v.URN], r.outcomes[p.old] = p.old, migration.Match{From: p.old.address, To: v.Address, Note: p.basis}
	}
	r.state.Add(entries...)
	return len(entries) > 0
}

// scaffoldOf is the entry of a provider or of a package's component, from what a dry run has registered.
func scaffoldOf(registered *ledger.Entry) *ledger.Entry {
	state := &pkgresource.State{Type: registered.Type, URN: registered.URN, Parent: registered.Parent, Custom: registered.Role == ledger.Provider}
	if state.Custom {
		state.ID = resource.ID(rand.Text())
	}
	if property.FromMap(registered.Inputs).Known() {
		state.Inputs = registered.Inputs
	}
	if property.FromMap(registered.Outputs).Known() {
		state.Outputs = registered.Outputs
	}
	return &ledger.Entry{State: state, Place: registered.Place}
}
