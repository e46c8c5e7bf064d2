package compiler

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// Influences are the params, vars, locals, answers of ordered(), variables and files that a node reads,
// itself or through other values, but not through a resource or a lookup. They are sorted.
// For a resource that is Absent they are those that decide so.
func (p *Program) Influences(address addr.Address) []Influence {
	address = address.Node()
	readers := []addr.Address{address}
	switch address.Kind {
	case addr.Resource:
		readers = append(readers, address.As(addr.Late))
	case addr.Whole:
		readers = append(readers, address.As(addr.Entry))
	default:
	}
	var nodes []*node
	for _, reader := range readers {
		if n := p.nodes[reader]; n != nil {
			nodes = append(nodes, n)
		}
	}
	var influences []Influence
	for _, n := range inputsOf(nodes) {
		if n.role != "" {
			influences = append(influences, n.influence())
		}
	}
	return influences
}

// Params gives those of each component, ordered or included, by the address of its Whole. They are as far known as they
// are before a run. One that a secret is made from is marked secret too.
func (p *Program) Params() map[addr.Address]value.Value {
	fields := map[addr.Address]map[string]value.Value{}
	for address, n := range p.nodes {
		if n.param == nil {
			continue
		}
		home := address.Home()
		if fields[home] == nil {
			fields[home] = map[string]value.Value{}
		}
		fields[home][n.name] = n.value.Marked(value.Marks{Secret: n.param.Secret || n.revealsSecret()})
	}
	params := make(map[addr.Address]value.Value, len(fields))
	for home, given := range fields {
		params[home] = value.Map(given)
	}
	return params
}

// inputsOf are all the values and inputs that the nodes read, directly or not, sorted.
func inputsOf(nodes []*node) []*node {
	seen := map[*node]bool{}
	var found []*node
	for queue := slices.Clone(nodes); len(queue) > 0; queue = queue[1:] {
		for _, read := range queue[0].reads {
			if !seen[read] {
				seen[read], found, queue = true, append(found, read), append(queue, read)
			}
		}
	}
	slices.SortFunc(found, func(a, b *node) int {
		return cmp.Or(cmp.Compare(a.role, b.role), cmp.Compare(a.owner.name, b.owner.name), cmp.Compare(a.owner.path, b.owner.path), cmp.Compare(a.name, b.name))
	})
	return found
}

func (n *node) influence() Influence {
	v, secret := n.value, n.concealed
	switch {
	case n.role == roleLocal:
		print := n.binding.print
		v, secret = value.String(hex.EncodeToString(print.full[:16])), secret || print.hidesAnything()
	case n.role == roleFile && !v.IsNull():
		sum := sha256.Sum256([]byte(v.Text()))
		v = value.String(hex.EncodeToString(sum[:16]))
	case n.role == roleAsset || n.role == roleArchive:
		v = v.Get("hash")
	}
	found := Influence{Kind: string(n.role), Component: n.owner.name, Name: n.pathName(), Value: v.Marked(value.Marks{Secret: secret})}
	if n.role == roleParam {
		found.Declared = n.param.print.String()
		if n.binding != nil {
			found.Given = n.binding.print.String()
		}
		for _, giver := range n.givers() {
			found.Given += giver.params[n.name].print.String()
		}
		// Plain text may feed a secret, and a guess could then be checked against its digest.
		if found.Value.AllMarks().Secret {
			if found.Declared = value.SecretText; found.Given != "" {
				found.Given = value.SecretText
			}
		}
	}
	return found
}
