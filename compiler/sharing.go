package compiler

import (
	"cmp"
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// settle joins the claims on one name into an order of the version that the stack gets.
// It is named where the user's file names it, or else at the first claim.
func (b *binder) settle(claims []claim) *order {
	lead := claims[max(0, slices.IndexFunc(claims, func(c claim) bool { return c.by == "" }))]
	o := &order{
		name: lead.name, kind: lead.kind, def: cmp.Or(b.definitionOf(lead.kind.Text), lead.def), params: map[string]*binding{},
		root: lead.root, listed: lead.by == "",
	}
	for _, c := range claims {
		o.movedFrom, o.misspelt = append(o.movedFrom, c.movedFrom...), append(o.misspelt, c.misspelt...)
		o.imposed = o.imposed || c.imposed
		if c.by != "" && !slices.ContainsFunc(o.orderers, func(other Orderer) bool { return other.Name == c.by }) {
			o.orderers = append(o.orderers, Orderer{Name: c.by, At: c.name.At, Imposed: c.imposed})
		}
		if len(c.def.versions) > 1 {
			b.checkParamsOfVersion(o, c)
		}
	}
	if !o.def.allows(b.Stack.User) && (!o.listed || b.catalog.allows(o.kind.Text, b.Stack.User)) {
		d := notAllowedUser(o.root, b.Stack.User, o.def)
		if !o.listed {
			d.Message += ", which " + lead.author() + " orders"
			d = d.Notef(lead.name.At, "it is ordered here")
		}
		b.problems.Add(b.noteVersion(d, o.def))
	}
	for _, p := range o.def.params {
		o.take(p.Name.Text, claims)
	}
	if b.trial != nil {
		b.trial.giveParams(o)
	}
	return o
}

// take finds who has a say in a param. The user's file overrules bundles, but not what the platform imposes.
func (o *order) take(param string, claims []claim) {
	var givers []claim
	for _, c := range claims {
		if c.params[param] != nil {
			givers = append(givers, c)
		}
	}
	if slices.ContainsFunc(givers, func(c claim) bool { return c.by == "" }) {
		givers = slices.DeleteFunc(givers, func(c claim) bool { return c.by != "" && !c.imposed })
	}
	if len(givers) == 0 {
		return
	}
	if o.params[param] = givers[0].params[param]; len(givers) > 1 || givers[0].by != "" {
		if o.givers == nil {
			o.givers = map[string][]claim{}
		}
		o.givers[param] = givers
	}
}

// checkParamsOfVersion does what orderParam could not, since it depends on the version.
func (b *binder) checkParamsOfVersion(o *order, c claim) {
	d, k := o.def, &unit{catalog: b.catalog}
	for _, name := range sortedKeys(c.params) {
		given := c.params[name]
		if p := d.param(name); p != nil && !p.Secret {
			k.checkFields(p, given.source.node, p.Schema)
		} else if p == nil && !d.mayLack(addr.Param) {
			k.problems.Add(b.noteVersion(diag.Errorf(given.At, codeUnknownName, "%s has no param `%s` in %s", d.title(), name, b.Stack), d).
				Helpf("only another version has it: give it just for the stages that get that one"))
		}
	}
	b.problems.Add(k.problems...)
}

// givers are the claims that give a param, unless that is the user's file alone.
func (n *node) givers() []claim {
	if n.param == nil {
		return nil
	}
	return n.owner.order.givers[n.name]
}

// as is the scope in which a claim's params were written.
func (s *scope) as(c claim) *scope {
	written := *s
	written.in, written.untrusted = s.e.program.platform, c.by == ""
	if c.by != "" && c.by != plan.PlatformComponent {
		written.in = s.e.program.placed[c.by]
	}
	return &written
}

// offered is what one claim gives for a param.
type offered struct {
	claim
	*binding
	value value.Value
}

// agreed is the value on which all who give a param agree. One whose expression gives null has no opinion.
func (s *scope) agreed(givers []claim) (*source, value.Value) {
	var first offered
	for i, c := range givers {
		next := offered{claim: c, binding: c.params[s.node.name]}
		if next.value = s.as(c).eval(next.source); c.by == "" {
			s.refuseSpecial(next.value, origin{written: next.source.written()}, value.Value.LooksSpecial)
		}
		switch {
		case i == 0 || first.source.omits(first.value):
			first = next
		case next.source.omits(next.value):
		case !s.agree(first, next) && s.blinded == 0 && !s.e.choosing:
			s.report(s.disagreement(first, next))
		case next.value.AllMarks().Secret:
			first.value = first.value.Secret()
		}
	}
	return first.source, first.value
}

func (s *scope) agree(x, y offered) bool {
	p := s.node.param
	// A user must not be able to test guesses at the platform's secret.
	if (x.by == "" || y.by == "") && (p.Secret || x.value.AllMarks().Secret || y.value.AllMarks().Secret) {
		return false
	}
	if x.value.Known() && y.value.Known() {
		return p.read(x.value).Equal(p.read(y.value))
	}
	// The same text gives the same value, unless it reads what each bundle has of its own.
	return x.print.full == y.print.full && (x.by == y.by || !x.source.reads("self") && !slices.ContainsFunc(sortedKeys(groups), x.source.reads))
}

func (s *scope) disagreement(x, y offered) diag.Diagnostic {
	n, stack := s.node, s.e.program.Stack
	if x.by == "" {
		x, y = y, x
	}
	if y.by == "" {
		return diag.Errorf(y.At, codeNotAllowed, "the platform sets the param `%s` of %s, so an order cannot", n.name, n.owner.name).
			Notef(x.At, "it is set here").Helpf("leave the param out")
	}
	if y.imposed {
		x, y = y, x
	}
	differ := "different values"
	if !x.value.Known() || !y.value.Known() {
		differ = "values that cannot be compared before a run"
	}
	d := diag.Errorf(y.claim.root, codeBadParam, "in %s, %s and %s give the param `%s` of %s %s", stack, x.author(), y.author(), n.name, n.owner.name, differ).
		Notef(x.At, "%s gives it here", x.author()).Notef(y.At, "%s gives it here", y.author())
	if x.imposed {
		return d.Helpf("no order can override the platform, so the two must agree")
	}
	d.Warning = s.e.thorough // The order can still be placed, with one more line.
	return d.Helpf("decide it in the user's file, as in `%s`", n.owner.order.example(n.name))
}

// example is an entry for a user's file that gives a param.
func (o *order) example(param string) string {
	if kind := o.def.Name.Text; kind != o.name.Text && !o.listed {
		return "- {component: " + kind + ", name: " + o.name.Text + ", params: {" + param + ": …}}"
	}
	return "- " + o.def.Name.Text + ": {" + param + ": …}"
}

// printOrders is part of a bundle's digest. Like an include's, it leaves out the text of params,
// since the component that gets one may make a secret of it.
func printOrders(orders []*order) *fingerprint {
	var p printer
	for _, o := range slices.SortedStableFunc(slices.Values(orders), func(x, y *order) int { return cmp.Compare(x.name.Text, y.name.Text) }) {
		p.text(o.name.Text, o.kind.Text)
		p.source(o.when, secrecy{})
		for _, name := range sortedKeys(o.params) {
			p.text(name)
			p.source(o.params[name].source, secrecy{unsure: true})
		}
	}
	return p.done()
}
