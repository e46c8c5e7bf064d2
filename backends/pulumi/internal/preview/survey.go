package preview

import (
	"context"
	"errors"
	"maps"
	"slices"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// A survey is a dry run for an import, which asks where the program has room for an object. No provider is asked
// to preview a create, since that may fail on the very object that is to be imported. Only a package's children are.

// Vacancy is a place at which the program wants an object, and the state has none.
type Vacancy struct {
	ledger.Place
	URN, Parent resource.URN
	// OwnerName is the logical name of its Owner.
	OwnerName string
	// Properties are as the program gives them. What comes from another vacancy is unknown.
	Properties value.Value
	// Provider is the entry that the program registers for it, and Config its settings.
	Provider *ledger.Entry
	Config   value.Value
	// Above are the entries that it needs, as the program registers them: its provider, and the parents of both.
	Above []*ledger.Entry
	// Found is the object with the id that the survey was given for this address, or nil.
	Found *pkgresource.State
	// Undecided means that its provider could not be asked for that id yet.
	Undecided bool
}

type survey struct{ ids map[string]string }

// ErrMoves means that a survey would take the new address of a moved object for a vacancy.
var ErrMoves = errors.New("the stack has a movedFrom that is not applied yet")

// Survey lists the vacancies by URN. With an error, it has those that the dry run reached.
func Survey(ctx context.Context, s *stack.Stack, state *ledger.Ledger, ids map[string]string, options backends.PreviewOptions) ([]*Vacancy, error) {
	learnt := newAdjustments()
	if moves, err := declaredMoves(s, state, learnt); err != nil || len(moves) > 0 {
		return nil, errors.Join(err, ErrMoves)
	}
	state = state.Clone()
	learnt.survey = &survey{ids}
	followTypes(s, state, learnt)
	for {
		if d, err := runDry(ctx, s, state, learnt, options); err == nil || ctx.Err() != nil || !d.postponeUnready() {
			return d.vacancies(), err
		}
	}
}

// decideInSurvey takes the place of decideAdoption.
func (d *dryRun) decideInSurvey(goal *program.Goal) (known bool, err error) {
	if goal.Resource.Packaged || d.state.Live(goal.URN) != nil {
		return d.decideAdoption(goal)
	}
	goal.Adopt, goal.SecretAdopt = d.learnt.survey.ids[goal.Address.String()], false
	known, err = d.decideAdoption(goal)
	goal.StandIn = goal.Import == ""
	return known, err
}

func (d *dryRun) vacancies() (found []*Vacancy) {
	for _, urn := range slices.Sorted(maps.Keys(d.outcomes)) {
		o, goal := d.outcomes[urn], d.goals[urn]
		if !o.registered() || o.place.Role != ledger.Object || d.state.Live(urn) != nil {
			continue
		}
		provider := d.providerOf(o)
		v := &Vacancy{Place: o.place, URN: urn, Parent: o.last.New.Parent, OwnerName: d.state.LogicalName(o.place.Owner), Undecided: d.undecided[urn]}
		if goal == nil {
			v.Properties = rules.WithoutDefaults(property.FromMap(o.last.New.Inputs), property.Visible(o.last.New.Inputs))
		} else {
			v.Properties, provider = goal.Sent, d.outcomes[d.providerURN(goal.Resource.Provider)]
		}
		if o.imported != nil {
			v.Found = o.imported.New
		}
		if provider.registered() {
			v.Provider, v.Config = &ledger.Entry{State: provider.last.New, Place: provider.place}, d.configOf(provider)
			v.Above = append(d.lineage(provider), d.lineage(d.outcomes[v.Parent])...)
			found = append(found, v)
		}
	}
	return found
}

func (d *dryRun) providerURN(a addr.Address) resource.URN {
	if declared := d.stack.Program.Providers[a]; declared != nil {
		return d.state.URN(a, ledger.ProviderType(declared.Package.Name))
	}
	return d.state.URN(addr.Address{Name: ledger.BuiltinProvider}, ledger.ProviderType(builtin.Package))
}

// lineage has an outcome's entry after those of its parents, up to the ordered component, which is left out.
func (d *dryRun) lineage(o *outcome) []*ledger.Entry {
	if !o.registered() {
		return nil
	}
	return append(d.lineage(d.outcomes[o.last.New.Parent]), &ledger.Entry{State: o.last.New, Place: o.place})
}
