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
	"strings"
	"sync"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/addr"
	"github.com/platc/platc/internal/value"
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

// value keeps its first error in h.err.
func (h *hasher) value(v value.Value) string {
	text, err := json.Marshal(v.Revealed())
	if err != nil {
		h.err = err
	}
	if !v.AllMarks().Secret {
		return hash(string(text))
	}
	key, err := h.key()
	if err != nil {
		h.err = err
	}
	mac := hmac.New(sha256.New, key)
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

func hash(parts ...string) string {
	sum := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// basis has a digest of each thing that a stack is made from.
type basis struct {
	*hasher
	spec string
	// inputs are by names such as "param airflow.workers" and "lookup peering.lookups.tables".
	inputs  map[string]string
	secrets map[string]bool
}

func influenceName(i compiler.Influence) string {
	if i.Component != "" && (i.Kind == "param" || i.Kind == "local") {
		return i.Kind + " " + i.Component + "." + i.Name
	}
	return i.Kind + " " + i.Name
}

func lookupName(a addr.Address) string { return "lookup " + a.String() }

func newBasis(ctx context.Context, stack backends.Stack, program *compiler.Program, preview *backends.Preview) (*basis, error) {
	b := &basis{hasher: newHasher(ctx, stack), inputs: map[string]string{}, secrets: map[string]bool{}}
	var err error
	if b.spec, err = b.program(program); err != nil {
		return nil, err
	}
	for _, node := range program.Graph.Nodes() {
		if node.Kind != addr.Resource && node.Kind != addr.Provider && node.Kind != addr.Lookup {
			continue
		}
		for _, influence := range program.Influences(node) {
			if name := influenceName(influence); b.inputs[name] == "" && influence.Kind != "ordered" {
				b.inputs[name], b.secrets[name] = b.value(influence.Value), influence.Value.AllMarks().Secret
			}
		}
	}
	for lookup, result := range preview.Lookups {
		b.inputs[lookupName(lookup)] = b.value(result)
	}
	return b, b.err
}

// A stack's digest is a hash of its whole basis, then a short hint for each of these parts,
// so that a plan that is approved by digest alone can still say what has changed.
const (
	digestCore = 18
	hintWidth  = 2
)

type hintedPart struct{ key, words string }

var hintedParts = []hintedPart{
	{"state", "the stack's state"},
	{"spec", "the spec"},
	{"definitions", "a component's definition"},
	{"inputs", "a param, var, file or environment variable"},
	{"secrets", "a secret"},
	{"lookups", "the result of a lookup"},
	{"waits", "a wait"},
}

// seal gives the plan its basis and its digest.
func (p *Proposal) seal() error {
	b := p.basis
	parts := map[string][]string{}
	basis := maps.Clone(b.inputs)
	for _, name := range slices.Sorted(maps.Keys(b.inputs)) {
		part := "inputs"
		if strings.HasPrefix(name, "lookup ") {
			part = "lookups"
		} else if b.secrets[name] {
			part = "secrets"
		}
		parts[part] = append(parts[part], name, b.inputs[name])
	}
	for _, c := range slices.SortedFunc(slices.Values(p.program.Components), func(a, b *compiler.Component) int { return strings.Compare(a.Name, b.Name) }) {
		basis["component "+c.Name] = hash(c.Kind, c.Definition)
		parts["definitions"] = append(parts["definitions"], c.Name, c.Kind, c.Definition)
	}
	basis["spec"], basis["state"] = hash(b.spec), hash(p.preview.State)
	basis["changes"], basis["waits"] = p.changesDigest(), p.waitsDigest()
	all := []string{p.Plan.Stack, fmt.Sprint(p.options.Destroy)}
	for _, name := range slices.Sorted(maps.Keys(basis)) {
		all = append(all, name, basis[name])
	}
	digest := hash(all...)[:digestCore]
	for _, part := range hintedParts {
		digest += hash(append(parts[part.key], basis[part.key])...)[:hintWidth]
	}
	p.Plan.Basis, p.Plan.Digest = basis, digest
	return b.err
}

// changesDigest covers what the program gives, not what a provider makes of it: a made-up name differs in every preview.
func (p *Proposal) changesDigest() string {
	var parts []string
	for _, c := range p.preview.Changes {
		parts = append(parts, c.Address, c.Type, string(c.Action), c.MovedFrom, c.AdoptID, fmt.Sprint(c.Replaces, c.Options), p.basis.value(c.Inputs))
		if c.AdoptID != "" {
			parts = append(parts, p.basis.value(c.Before))
		}
		if c.Step != backends.NoStep {
			step := p.preview.Order.Changes[c.Step]
			parts = append(parts, fmt.Sprint(step.DeleteFirst, step.Retained, p.schedule.Postponed[c.Step]))
		}
	}
	for _, c := range p.preview.Drift {
		parts = append(parts, "drift", c.Address, string(c.Action), p.basis.value(c.After))
	}
	return hash(parts...)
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
	return hash(parts...)
}
