package compiler

import (
	"errors"
	"slices"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/system/sealing"
	"github.com/platc/platc/spec"
)

// ${sealed('…')} is written as an expression, but is never evaluated as one. Where it is the whole of a param in a
// user's stage, that param's node opens it for its own place. Anywhere else the call is a mistake. So no expression
// can hand a sealed text to another param, or make anything of its value.

// admitSealed marks the params that are sealed, in an order for one stage.
func (o *order) admitSealed() {
	for _, given := range o.params {
		_, given.source.sealed = sealing.Argument(given.source.node.Value.Text())
	}
}

func misplacedSeal(at diag.Span) diag.Diagnostic {
	d := diag.Errorf(at, codeNotAllowed, "sealed() can only be the whole value of a secret param, under one stage of a user's file").
		Helpf("let `platc order USER/STAGE COMPONENT --seal PARAM` write it")
	d.Conceal = true
	return d
}

// unseal gives the value of the scope's param. A check has no key, and goes on with an unknown.
func (s *scope) unseal(src *source) value.Value {
	p, n, host := s.e.program, s.node, s.e.program.catalog.host
	at := src.node.At
	if !n.param.Secret {
		d := diag.Errorf(at, codeNotAllowed, "the param `%s` of %s is not secret, so it cannot be sealed", n.name, n.owner.def.title()).
			Notef(n.param.Name.At, "it is declared here").Helpf("write the value itself, or have the param marked `secret: true`")
		d.Conceal = true
		s.report(d)
		return s.blind()
	}
	place := sealing.Place{Project: p.Project, Stage: p.Stack.Stage, Name: n.owner.name, Kind: n.owner.def.Name.Text, Param: n.name}
	written, _ := sealing.Argument(src.node.Value.Text())
	text, err := sealing.Parse(written, place)
	if err != nil {
		s.report(sealing.Mistake(at, place, err))
		return s.blind()
	}
	if recipients := p.catalog.spec.RecipientsOf(place.Stage); host.CheckOnly && recipients != nil && !text.IsFor(recipients) {
		s.report(warning(diag.Errorf(at, codeStaleSeal, "`%s` is sealed to other recipients than %s has now", n.name, place.Stage)).
			Helpf("run `platc reseal` with a key that opens it"))
	}
	plain, err := "", error(sealing.ErrNoKey)
	if host.Unseal != nil {
		plain, err = host.Unseal(text)
	}
	if err != nil {
		if !host.CheckOnly || !errors.Is(err, sealing.ErrNoKey) {
			s.report(sealing.Mistake(at, place, err))
		}
		return s.blind().Secret()
	}
	if types := n.param.allowedTypes(n.param.Schema); len(types) == 0 || slices.Contains(types, "string") {
		return value.String(plain).Secret()
	}
	v, err := value.ParseJSON(plain)
	if err != nil {
		s.report(diag.Errorf(at, codeBadParam, "the param `%s` is not text, and its sealed value is not JSON", n.name).
			Notef(n.param.Name.At, "it is declared here").Helpf("seal it as JSON"))
		return s.blind()
	}
	return v.Secret()
}

// warnOfPlainSecret looks at what an order gives for a secret param. A value that reads nothing is all in the file,
// also where it is written as ${secret('…')}.
func (k *unit) warnOfPlainSecret(o *order, given *binding, where site) {
	src := given.source
	if !k.catalog.host.CheckOnly || src.broken || len(src.AllRefs())+len(src.Calls()) > 0 || !holdsText(src.node) {
		return
	}
	d := warning(diag.Errorf(given.At, codePlainSecret, "the secret param `%s` of %s is written in plain text", given.Text, o.name.Text))
	switch c := k.catalog.spec; {
	case !where.untrusted:
		d = d.Helpf("read it with env(), or leave it to each user's file")
	case c.Recipients != nil || slices.ContainsFunc(c.Stages, func(s *spec.Stage) bool { return s.Recipients != nil }):
		d = d.Helpf("take it out, and seal it for each stage: platc order USER/STAGE %s --seal %s", o.name.Text, given.Text)
	default:
		d = d.Helpf("once platform.yaml has `sealing`, it can be sealed: platc order USER/STAGE %s --seal %s", o.name.Text, given.Text)
	}
	d.Subject, d.Conceal = given.Text, true
	k.problems.Add(d)
}

// holdsText is false for what only says that there is no secret: null, empty text, [] and {}.
func holdsText(n *spec.Node) (holds bool) {
	scalars(n, nil, func(scalar *spec.Node, _ value.Path) {
		holds = holds || !scalar.Value.IsNull() && scalar.Value.Text() != ""
	})
	return holds
}
