package deploy

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"sync"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// hasher makes digests that may be stored and shown. One of a secret is keyed, so that no guess can be checked against it.
type hasher struct {
	// key is nil for a hasher that leaves secrets out.
	key func() ([]byte, error)
	// draft is set once the key has been needed, if it is not the stack's yet.
	draft *draft
	err   error
}

func newHasher(ctx context.Context, stack backends.Stack) *hasher {
	h := &hasher{}
	h.key = sync.OnceValues(func() (key []byte, err error) {
		key, h.draft, err = digestKey(ctx, stack)
		return key, err
	})
	return h
}

func (h *hasher) program(p *compiler.Program) (string, error) {
	if !p.HasSecrets() || h.key == nil {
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
	if h.key == nil {
		return plan.Hash(v.String())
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
	// origins has the originOf each param.
	origins map[string]string
}

func (b *basis) addInput(name string, i compiler.Influence) {
	spelling := spellings(i.Value)
	b.inputs[name], b.parts[name] = b.spelt(i.Value, spelling), partOf(i)
	if i.Kind == "param" {
		b.origins[paramAddress(i)] = originOf(i)
	}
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

// eachInput visits the inputs that a stack records, once for each node that reads them.
func eachInput(program *compiler.Program, visit func(reader addr.Address, name string, i compiler.Influence)) {
	for _, node := range program.Graph.Nodes() {
		// An include that has no instance now is recorded too, so that a later plan can tell why it has one.
		if node.Kind != addr.Resource && node.Kind != addr.Provider && node.Kind != addr.Lookup && !addr.IsInclude(node) {
			continue
		}
		for _, influence := range program.Provenance(node).Inputs {
			if influence.Kind != "ordered" {
				visit(node, influenceName(influence), influence)
			}
		}
	}
}

func newBasis(h *hasher, program *compiler.Program, preview *backends.Preview) (*basis, error) {
	b := &basis{hasher: h, inputs: map[string]string{}, parts: map[string]plan.Part{}, unspelt: map[string]string{}}
	b.origins = map[string]string{}
	var err error
	if b.spec, err = b.program(program); err != nil {
		return nil, err
	}
	eachInput(program, func(_ addr.Address, name string, influence compiler.Influence) {
		if b.inputs[name] == "" {
			b.addInput(name, influence)
		}
	})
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
