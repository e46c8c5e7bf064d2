package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// Only the catalog may make one of Pulumi's special values, such as an asset. Four rules see to that:
//
//	an order's value       is refused where it is written, if it looks like one
//	a written signature    is vouched for when its file is compiled
//	asset() and its like   vouch for what they give, and an order cannot call them
//	any other that is sent is refused if an order, a lookup or a resource had a hand in it, as through fromJson

// vouchForSignatures marks the signatures that are written out.
func vouchForSignatures(n *spec.Node) {
	scalars(n, nil, func(scalar *spec.Node, path value.Path) {
		// Only the first compilation writes. Those of tests share the nodes, and run side by side.
		if len(path) > 0 && path[len(path)-1].Key == value.SignatureKey && !value.IsVouched(scalar.Value) {
			scalar.Value = scalar.Value.Vouched(true)
		}
	})
}

// refuseSpecial reports the first part of a value that passes the test.
func (s *scope) refuseSpecial(v value.Value, from origin, test func(value.Value) bool) {
	if !v.Holds(test) {
		return
	}
	found := false
	v.Visit(func(path value.Path, part value.Value) bool {
		if !found && test(part) {
			found = true
			what := "a map with the key " + value.SignatureKey + ", which Pulumi would take for a file, a secret or a resource"
			if part.LooksUnknown() {
				what = "a text that Pulumi would take for an unknown value"
			}
			s.report(diag.Errorf(from.place(shape.Problem{Path: path}), codeBadValue, "this gives %s", what).
				Helpf("such a value cannot be sent as data: leave it out, or encode it, as with base64"))
		}
		return !found
	})
}

// refuseForged checks a value that is about to be sent or stored.
func (s *scope) refuseForged(v value.Value, from origin) {
	// The package decodes the text of a manifest or a values file, and the engine then reads what it gives like any other value.
	manifest := s.node.signature != nil && strings.HasPrefix(s.node.signature.token, "kubernetes:yaml")
	helm := s.node.signature != nil && strings.HasPrefix(s.node.signature.token, "kubernetes:helm")
	forged := func(part value.Value) bool {
		return part.IsForged() || helm && part.IsAsset() && strings.Contains(part.Get("text").Text(), value.SignatureKey) ||
			manifest && part.Kind() == value.KindString && strings.Contains(part.Text(), value.SignatureKey)
	}
	if !v.Holds(forged) {
		return
	}
	readers := []*node{s.node}
	if s.node.resource != nil {
		readers = append(readers, s.e.node(s.node.address.As(addr.Resource)))
	}
	ordered := slices.ContainsFunc(inputsOf(readers), func(n *node) bool {
		return n.untrusted || n.param != nil && n.binding != nil && n.owner.inclusion == nil
	})
	if ordered || len(v.AllMarks().Sources) > 0 {
		s.refuseSpecial(v, from, forged)
	} else {
		s.refuseSpecial(v, from, value.Value.LooksUnknown)
	}
}
