package importing

import (
	"maps"
	"slices"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// A destroy may follow an import with no apply between them, and goes by the state alone. So the import records
// what an apply would have: dependencies, options and rules. It takes nothing away, since no plan was reviewed.

func (r *run) record(result *preview.Result) {
	var outdated []*ledger.Entry
	for _, e := range r.state.Entries {
		step := result.Step(e.URN)
		switch old := r.imported[e.URN]; {
		case step == nil:
		case !r.added[e.URN]:
			r.dependOnImported(e, step.New, result)
		case old == nil:
			e.Dependencies, e.PropertyDependencies = step.New.Dependencies, step.New.PropertyDependencies
			if !step.New.Inputs.ContainsUnknowns() && e.Role != ledger.Provider {
				e.Inputs = step.New.Inputs
			}
		default:
			if recordObject(e, step.New, step.Op == deploy.OpSame); step.Op != deploy.OpSame {
				outdated = append(outdated, e)
			}
		}
	}
	r.state.Add(r.joins(result)...)
	r.keepOldNeeds(outdated)
	r.recordRules(result)
}

// keepOldNeeds is for objects that use what they used in the old program until they are updated.
// Where the spec has two the other way round, the spec decides.
func (r *run) keepOldNeeds(outdated []*ledger.Entry) {
	now := map[*entry]resource.URN{}
	for urn, old := range r.imported {
		now[old] = urn
	}
	users := map[resource.URN][]resource.URN{}
	for _, e := range r.state.Entries {
		for _, urn := range append([]resource.URN{e.ProviderURN()}, e.Dependencies...) {
			users[urn] = append(users[urn], e.URN)
		}
	}
	for _, e := range outdated {
		later := map[resource.URN]bool{}
		var visit func(urn resource.URN)
		visit = func(urn resource.URN) {
			if entry := r.state.Live(urn); entry != nil && !later[urn] {
				later[urn] = true
				// What depends on a component depends on all that is in it.
				for _, next := range append([]resource.URN{entry.Parent}, users[urn]...) {
					visit(next)
				}
			}
		}
		visit(e.URN)
		for _, need := range r.imported[e.URN].needs {
			if urn := now[need]; urn != "" && !later[urn] && !slices.Contains(e.Dependencies, urn) {
				e.Dependencies, users[urn] = append(slices.Clip(e.Dependencies), urn), append(users[urn], e.URN)
			}
		}
	}
	r.state.Add()
}

func recordObject(e *ledger.Entry, wanted *pkgresource.State, same bool) {
	concealAs(e, property.FromMap(wanted.Inputs))
	if same && !wanted.Inputs.ContainsUnknowns() {
		// What the source had secret stays so, until an apply says otherwise.
		e.Inputs = property.ToMap(rules.Conceal(property.FromMap(wanted.Inputs), e.Properties()))
	}
	e.Dependencies, e.PropertyDependencies = wanted.Dependencies, wanted.PropertyDependencies
	e.Protect, e.RetainOnDelete = e.Protect || wanted.Protect, e.RetainOnDelete || wanted.RetainOnDelete
	e.CustomTimeouts, e.IgnoreChanges, e.ReplaceOnChanges = wanted.CustomTimeouts, wanted.IgnoreChanges, wanted.ReplaceOnChanges
	e.AdditionalSecretOutputs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.AdditionalSecretOutputs, wanted.AdditionalSecretOutputs))))
	e.Outputs = maps.Clone(e.Outputs)
	for _, name := range e.AdditionalSecretOutputs {
		if output, ok := e.Outputs[name]; ok && name != "id" && !output.IsSecret() {
			e.Outputs[name] = resource.MakeSecret(output)
		}
	}
}

// concealAs makes secret what the spec has secret and the source had plain, wherever the entry repeats it.
func concealAs(e *ledger.Entry, wanted value.Value) {
	inputs, outputs := e.Properties(), property.FromMap(e.Outputs)
	var exposed []string
	wanted.Visit(func(path value.Path, _ value.Value) bool {
		secret, _ := wanted.At(path)
		for _, holder := range []value.Value{inputs, outputs} {
			if was, _ := holder.At(path); secret.IsSecret() && !was.IsSecret() && was.Text() != "" {
				exposed = append(exposed, was.Text())
			}
		}
		return true
	})
	if len(exposed) > 0 {
		e.Inputs = property.ToMap(property.MarkRepeats(rules.Conceal(inputs, wanted), exposed...))
		e.Outputs = property.ToMap(property.MarkRepeats(rules.Conceal(outputs, wanted), exposed...))
	}
}

// dependOnImported gives an entry that was there before its dependencies on what has come now.
func (r *run) dependOnImported(e *ledger.Entry, wanted *pkgresource.State, result *preview.Result) {
	var leadsThere func(urn resource.URN) bool
	leadsThere = func(urn resource.URN) bool {
		return r.added[urn] || urn.Type() != ledger.JoinType && r.gained(urn) || slices.ContainsFunc(result.MembersOf(urn), leadsThere)
	}
	for _, urn := range wanted.Dependencies {
		if !slices.Contains(e.Dependencies, urn) && leadsThere(urn) {
			e.Dependencies = append(slices.Clip(e.Dependencies), urn)
		}
	}
	e.PropertyDependencies = maps.Clone(e.PropertyDependencies)
	for key, urns := range wanted.PropertyDependencies {
		if slices.ContainsFunc(urns, leadsThere) && e.PropertyDependencies != nil {
			e.PropertyDependencies[key] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.PropertyDependencies[key], urns))))
		}
	}
}

// gained reports whether the URN is that of an ordered component which has got an object.
func (r *run) gained(urn resource.URN) bool {
	place := r.state.PlaceOf(urn)
	if place.Owner.Kind != addr.Whole {
		return false
	}
	for imported := range r.imported {
		if r.state.PlaceOf(imported).Owner.Component == place.Owner.Component {
			return true
		}
	}
	return false
}

// joins are the entries that dependencies name and that stand for no object: joins, and components that are still empty.
func (r *run) joins(result *preview.Result) (missing []*ledger.Entry) {
	seen := map[resource.URN]bool{}
	var need func(urns []resource.URN)
	need = func(urns []resource.URN) {
		for _, urn := range urns {
			if ledger.IsJoin(urn) && !seen[urn] && r.state.Live(urn) == nil {
				seen[urn] = true
				join := &pkgresource.State{Type: ledger.JoinType, URN: urn, Parent: r.state.Root(), Dependencies: result.MembersOf(urn)}
				missing = append(missing, &ledger.Entry{State: join})
				need(join.Dependencies)
			}
		}
	}
	for _, e := range r.state.Entries {
		need(e.Dependencies)
	}
	return missing
}

// recordRules records the rules of what was added, and leaves those of the rest to an apply.
func (r *run) recordRules(result *preview.Result) {
	declared := rules.Record{}.Clone()
	declared.Remember(result.Rules, true)
	for owner, waits := range result.Waits {
		declared.SetWait(owner, waits.BeforeDelete, nil)
	}
	maps.Copy(declared.Charts, result.Preview.Findings.Charts)
	present := map[string]bool{}
	for urn := range r.added {
		rules.NoteOwner(present, r.state.PlaceOf(urn).Owner)
	}
	declared.KeepOnly(present)
	record := &r.state.Record
	addMissing(record.Credentials, declared.Credentials)
	addMissing(record.Early, declared.Early)
	addMissing(record.Serial, declared.Serial)
	addMissing(record.Durings, declared.Durings)
	addMissing(record.Waits, declared.Waits)
	addMissing(record.Charts, declared.Charts)
}

func addMissing[V any](to, from map[string]V) {
	for key, v := range from {
		if _, has := to[key]; !has {
			to[key] = v
		}
	}
}

// recordOutputs gives the stack the outputs that it lacks, if no change is left that they could rest on.
func (r *run) recordOutputs(p *backends.Preview) {
	if len(p.Findings.Changes) > 0 || !p.OutputsAfter.Known() {
		return
	}
	outputs := r.state.Outputs()
	for _, component := range p.OutputsAfter.Keys() {
		now := p.OutputsAfter.Get(component)
		outputs = outputs.With(value.Path{}.Child(component), now.WithFields(maps.Collect(outputs.Get(component).Unordered())))
	}
	r.state.SetOutputs(outputs)
	p.OutputsBefore = r.state.Outputs()
}
