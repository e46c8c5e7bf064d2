package deploy

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// hasher makes digests that may be stored and shown. One of a secret is keyed, so that no guess can be checked against it.
type hasher struct {
	key func() ([]byte, error)
	err error
}

func newHasher(ctx context.Context, stack backends.Stack) *hasher {
	return &hasher{key: sync.OnceValues(func() ([]byte, error) { return stack.DigestKey(ctx) })}
}

func (h *hasher) program(p *compiler.Program) (string, error) {
	if !p.HasSecrets() {
		return p.Digest(), nil
	}
	key, err := h.key()
	return p.KeyedDigest(key), err
}

// value is the digest of data that is sent or received, where spelling means nothing.
func (h *hasher) value(v value.Value) string { return h.spelt(v, "") }

// spelt is the digest of a value together with its spellings. An error is kept in h.err.
func (h *hasher) spelt(v value.Value, spellings string) string {
	text, err := json.Marshal(v.Revealed())
	if err != nil {
		h.err = err
	}
	text = append(text, spellings...)
	if !v.AllMarks().Secret {
		return plan.Hash(string(text))
	}
	key, err := h.key()
	if err != nil {
		h.err = err
	}
	mac := hmac.New(sha256.New, key)
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// basis has a digest of each thing that a stack is made from.
type basis struct {
	*hasher
	spec string
	// inputs are by names such as "param airflow.workers" and "lookup peering.lookups.tables".
	inputs map[string]string
	parts  map[string]plan.Part
	// unspelt has the digests that the first release would give, where those differ. See spelling.go.
	unspelt map[string]string
}

func (b *basis) addInput(name string, i compiler.Influence) {
	spelling := spellings(i.Value)
	b.inputs[name], b.parts[name] = b.spelt(i.Value, spelling), partOf(i)
	if spelling != "" {
		b.unspelt[name] = b.value(i.Value)
	}
}

func influenceName(i compiler.Influence) string {
	if i.Component != "" && (i.Kind == "param" || i.Kind == "expression" || isWritten(i)) {
		return i.Kind + " " + i.Component + "." + i.Name
	}
	return i.Kind + " " + i.Name
}

// isWritten tells the inputs that are part of a component's definition.
func isWritten(i compiler.Influence) bool {
	return i.Kind == "local" || i.Kind == "output" || i.Kind == "secrets"
}

func partOf(i compiler.Influence) plan.Part {
	switch {
	case i.Value.AllMarks().Secret:
		return plan.PartSecrets
	case isWritten(i):
		return plan.PartDefinitions
	default:
		return plan.PartInputs
	}
}

func lookupName(a addr.Address) string { return "lookup " + a.String() }

func newBasis(ctx context.Context, stack backends.Stack, program *compiler.Program, preview *backends.Preview) (*basis, error) {
	b := &basis{hasher: newHasher(ctx, stack), inputs: map[string]string{}, parts: map[string]plan.Part{}, unspelt: map[string]string{}}
	var err error
	if b.spec, err = b.program(program); err != nil {
		return nil, err
	}
	for _, node := range program.Graph.Nodes() {
		if node.Kind != addr.Resource && node.Kind != addr.Provider && node.Kind != addr.Lookup {
			continue
		}
		for _, influence := range program.Provenance(node).Inputs {
			if name := influenceName(influence); b.inputs[name] == "" && influence.Kind != "ordered" {
				b.addInput(name, influence)
			}
		}
	}
	for lookup, result := range preview.Lookups {
		// A command can come by a secret without being given it, as through the environment.
		name, text := lookupName(lookup), result.String()
		secret := program.FeedsSecret(lookup) || preview.Redact(text) != text
		b.inputs[name], b.parts[name] = b.value(result.Marked(value.Marks{Secret: secret})), plan.PartLookups
	}
	for address, digest := range preview.Findings.Charts {
		b.inputs["chart of "+address], b.parts["chart of "+address] = digest, plan.PartInputs
	}
	return b, b.err
}

// The keys of a plan's basis that name no input.
const (
	keySpec    = "spec"
	keyState   = "state"
	keyChanges = "changes"
	keyWaits   = "waits"
	keyDrift   = "drift"
)

// seal gives the plan its basis and its digest.
func (p *Proposal) seal() error {
	basis, partOf := maps.Clone(p.basis.inputs), maps.Clone(p.basis.parts)
	// The spec's digest covers spellings already. Without them here, a plan that the first release saved still applies.
	maps.Copy(basis, p.basis.unspelt)
	// A component's own digest leaves out all that might be secret where a resource is conditional.
	definitions := map[string][]string{}
	for node := range p.program.Resources {
		definitions[node.Component] = append(definitions[node.Component], node.Name+" "+p.definitionOf(node))
	}
	for _, c := range p.program.Components {
		name := "component " + c.Name
		basis[name], partOf[name] = plan.Hash(append(distinct(definitions[c.Name]), c.Kind, c.Definition)...), plan.PartDefinitions
	}
	basis[keySpec], basis[keyChanges] = plan.Hash(p.basis.spec), p.changesDigest()
	basis[keyState], partOf[keyState] = plan.Hash(p.preview.State), plan.PartState
	basis[keyDrift], partOf[keyDrift] = p.driftDigest(), plan.PartState
	basis[keyWaits], partOf[keyWaits] = p.waitsDigest(), plan.PartWaits

	all := []string{p.Plan.Stack, fmt.Sprint(p.options.Destroy)}
	parts := map[plan.Part][]string{plan.PartStacks: slices.Clone(all)}
	for _, c := range p.program.Components {
		parts[plan.PartInputs] = distinct(parts[plan.PartInputs], []string{c.Name})
	}
	for _, name := range slices.Sorted(maps.Keys(basis)) {
		all = append(all, name, basis[name])
		parts[partOf[name]] = append(parts[partOf[name]], name, basis[name])
	}
	p.Plan.Basis, p.Plan.Digest = basis, plan.Seal(plan.Hash(all...), parts)
	return p.basis.err
}

// changesDigest covers what the program gives, and what a provider makes of it where every preview gives the same.
func (p *Proposal) changesDigest() string {
	var parts []string
	for _, c := range p.changes {
		// After is also marked where it merely holds the text of a secret.
		inputs := asSent(c.Inputs).Marked(value.Marks{Secret: c.After.AllMarks().Secret})
		parts = append(parts, c.Address, c.Type, string(c.Action), c.MovedFrom, c.AdoptID, fmt.Sprint(c.Replaces, c.Options), p.basis.value(inputs))
		if c.Repeatable {
			parts = append(parts, p.basis.value(asSent(c.After)))
		}
		if c.AdoptID != "" {
			parts = append(parts, p.basis.value(c.Before))
		}
		if c.Step != change.None {
			parts = append(parts, fmt.Sprint(c.DeleteFirst, c.Retained, c.Postponed))
		}
	}
	// Whoever approves a plan must have seen what it needs a review for.
	for _, n := range p.preview.Findings.Notices {
		if n.Level == plan.Review {
			parts = append(parts, n.Kind, n.Address)
		}
	}
	return plan.Hash(parts...)
}

// asSent gives each whole resource in a value as the provider gets it: a name and an id. Its other outputs
// may hold a name that each preview makes up anew.
func asSent(v value.Value) value.Value {
	isResource := func(part value.Value) bool { return part.Kind() == value.KindResource }
	if !v.Holds(isResource) {
		return v
	}
	return v.Rewritten(func(part value.Value) value.Value {
		if isResource(part) {
			return value.List(value.String(part.Ref()), part.Get("id"))
		}
		return part
	})
}

func (p *Proposal) driftDigest() string {
	var parts []string
	for _, c := range p.preview.Drift {
		// What is found in the place of a secret is likely to be one.
		found := c.After.Marked(value.Marks{Secret: c.Before.AllMarks().Secret})
		parts = append(parts, plan.Hash(c.Address, string(c.Action), p.basis.value(found)))
	}
	return plan.Hash(distinct(parts)...)
}

func (p *Proposal) waitsDigest() string {
	var parts []string
	for _, phase := range p.schedule.Phases {
		for _, step := range phase.Steps() {
			if pause := p.pauseOf(step); pause != nil {
				parts = append(parts, fmt.Sprint(step.Address, step.Kind, pause.Delay, pause.Every, pause.Timeout, p.basis.value(pause.Until)))
			}
		}
	}
	slices.Sort(parts)
	return plan.Hash(parts...)
}
