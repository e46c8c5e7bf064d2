package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
	"github.com/platc/platc/spec"
)

// Why says why a component, resource, instance or value is in a stack, what it waits for and what waits for it.
// The error means that the stack has no such thing.
func Why(p *compiler.Program, platform *spec.Platform, subject string) (Answer, error) {
	q := inquiry{newStack(p), platform}
	a, err := q.find(subject)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Summary: q.summary(a)}
	answer.add(cmp.Or(when(q.absent(a.Node()), "Why it does not exist"), "Why it exists"), q.origin(a))
	answer.add("What it rests on", q.influences(a))
	if q.absent(a.Node()) {
		return answer, nil
	}
	before, after := q.neighbours(a)
	answer.add("It waits for", before)
	answer.add("Rules of order", q.scheduleRules(a))
	answer.add("These wait for it", after)
	return answer, nil
}

var nouns = map[addr.Kind]string{addr.Param: "a param", addr.Local: "a local", addr.Output: "an output", addr.Lookup: "a lookup", addr.Provider: "a provider"}

func (q inquiry) summary(a addr.Address) string {
	switch {
	case q.absent(a.Node()):
		return fmt.Sprintf("%s does not exist in %s.", spelling(a), q.Stack)
	case addr.IsInclude(a):
		return fmt.Sprintf("%s is an include of %s in %s.", spelling(a), q.include(a).Component.Text, q.Stack)
	case a.Kind == addr.Whole:
		kind := q.components[a.Component].Kind
		return fmt.Sprintf("%s is a component of %s%s.", a, q.Stack, when(kind != a.Component, ", an instance of "+kind))
	case q.resource(a) != nil:
		return fmt.Sprintf("%s is a resource of %s, of type %s.", a, q.Stack, q.resource(a).Type)
	}
	return fmt.Sprintf("%s is %s of %s.", a, cmp.Or(nouns[a.Kind], "a point in the order"), q.Stack)
}

func fact(at diag.Span, format string, args ...any) []string {
	return []string{fmt.Sprintf(format, args...), place(at)}
}

func (q inquiry) origin(a addr.Address) (rows [][]string) {
	if c := q.components[a.Component]; c != nil {
		rows = q.orders(c)
	}
	if rows = append(rows, q.includesAround(a)...); addr.IsInclude(a) {
		return rows
	}
	d := q.definition(a)
	declared := func(at diag.Span) []string {
		return fact(at, "%s declares %s", cmp.Or(d.Name.Text, "the platform"), a.Member())
	}
	switch a.Kind {
	case addr.Whole:
		rows = append(rows, fact(d.Name.At, "the catalog defines it"))
		for _, other := range q.Components {
			for _, required := range q.definition(addr.Address{Component: other.Name}).Requires {
				if required.Text == a.Component {
					rows = append(rows, fact(required.At, "%s requires it", other.Name))
				}
			}
		}
	case addr.Resource:
		rows = append(append(rows, declared(q.resource(a).At)), q.conditions(a)...)
	case addr.Lookup:
		written := named(d.Lookups, a.Member(), func(l *spec.Lookup) spec.Name { return l.Name })
		rows = append(append(rows, declared(q.Lookups[a].At)), q.calls(a, written)...)
	case addr.Provider:
		rows = append(rows, declared(q.Providers[a].At))
	case addr.Param, addr.Local, addr.Output:
		rows = append(rows, declared(valuePlace(d, a)))
		if v, err := q.evaluation.Value(a); err == nil {
			rows = append(rows, fact(diag.Span{}, "it is %s", brief(v.Marked(value.Marks{Secret: q.concealed(a)}))))
		}
	default:
	}
	return rows
}

// concealed reports whether a secret is made from a value, or from one that it is made of.
func (q inquiry) concealed(a addr.Address) bool {
	secret := func(i compiler.Influence) bool { return i.Value.IsSecret() }
	return slices.ContainsFunc(q.Influences(a), secret) || slices.ContainsFunc(q.Graph.Out(a), func(e edge) bool {
		return slices.ContainsFunc(q.Influences(e.To), func(i compiler.Influence) bool {
			// An output is no influence itself, so any secret beside it counts.
			return secret(i) && (a.Kind == addr.Output || i.Component == a.Component && i.Name == a.Name)
		})
	})
}

func valuePlace(d *spec.Component, a addr.Address) diag.Span {
	if i := slices.IndexFunc(d.Locals, func(f spec.Field) bool { return f.Text == a.Member() }); a.Kind == addr.Local && i >= 0 {
		return d.Locals[i].At
	}
	if a.Kind == addr.Param {
		return named(d.Params, a.Member(), func(p *spec.Param) spec.Name { return p.Name }).Name.At
	}
	return named(d.Outputs, a.Member(), func(o *spec.Output) spec.Name { return o.Name }).Name.At
}

// condition does not quote the expression, which might compare a secret with its literal value.
func condition(written *spec.Node, fails, unknown bool) []string {
	return fact(written.At, "its `when` %s", cmp.Or(when(fails, "is false"), when(unknown, "is not known before the stack runs"), "is true"))
}

func (q inquiry) conditions(a addr.Address) (rows [][]string) {
	written, x := q.declaration(a), q.expand(q.resource(a))
	switch {
	case x.Deferred:
		var sources []string
		for _, source := range x.WaitsFor {
			sources = append(sources, source.String())
		}
		return append(rows, fact(written.Name.At, "its `when`, `forEach` or `adopt` waits for %s", cmp.Or(words.Few(sources, namedInACell), "a value that a run gives")))
	case written.When != nil && (x.Disabled || !x.Keyed):
		rows = append(rows, condition(written.When, x.Disabled, false))
	case written.When != nil:
		rows = append(rows, fact(written.When.At, "its `when` picks the instances"))
	}
	if x.Keyed && !x.Disabled {
		var keys []string
		for _, instance := range x.Instances {
			if !a.Keyed || instance.Address == a {
				keys = append(keys, "["+instance.Address.Key+"]")
			}
		}
		rows = append(rows, fact(written.ForEach[0].At, "its `forEach` gives %s", cmp.Or(words.Few(keys, namedInACell), "no instance")))
	}
	return rows
}

// calls is to a lookup what conditions is to a resource.
func (q inquiry) calls(a addr.Address, written *spec.Lookup) (rows [][]string) {
	x, err := q.evaluation.Calls(a)
	undecided := x.Undecided || err != nil
	switch {
	case written.When == nil:
	case written.ForEach == nil || x.Disabled:
		rows = append(rows, condition(written.When, x.Disabled, undecided))
	default:
		rows = append(rows, fact(written.When.At, "its `when` picks the instances"))
	}
	if written.ForEach == nil || x.Disabled {
		return rows
	}
	if undecided {
		return append(rows, fact(written.ForEach[0].At, "its instances are not known before the stack runs"))
	}
	var keys []string
	for _, call := range x.Calls {
		keys = append(keys, "["+call.Key+"]")
	}
	return append(rows, fact(written.ForEach[0].At, "its `forEach` gives %s", cmp.Or(words.Few(keys, namedInACell), "no instance")))
}

func (q inquiry) influences(a addr.Address) (rows [][]string) {
	for _, i := range q.Influences(a) {
		switch i.Kind {
		case "param":
			rows = append(rows, []string{addr.Address{Component: i.Component, Kind: addr.Param, Name: i.Name}.String(), brief(i.Value)})
		case "var":
			rows = append(rows, []string{"vars." + i.Name, brief(i.Value)})
		case "ordered":
			rows = append(rows, []string{"ordered('" + i.Name + "')", brief(value.Bool(q.components[i.Name] != nil))})
		case "inGroup":
			rows = append(rows, []string{"inGroup('" + i.Name + "')", brief(i.Value)})
		case "env", "file": // what they hold is not platc's to show
			rows = append(rows, []string{i.Kind + "('" + i.Name + "')"})
		}
	}
	return rows
}

// neighbours are the nearest resources, lookups, providers and waits on both sides. For a component they are those outside it.
func (q inquiry) neighbours(a addr.Address) (before, after [][]string) {
	inside := func(n addr.Address) bool {
		return n == a.Node() || a.Kind == addr.Whole && n.Within(a) || q.resource(a) != nil && q.resource(n) == q.resource(a)
	}
	o := q.creation(a.Node())
	row := func(other, own addr.Address, e edge) []string {
		name := other.String() + when(own != a.Node(), " (for "+own.String()+")")
		return []string{name, join(": ", string(e.Reason), q.holdUp(other)), place(e.At)}
	}
	for _, n := range q.byComponent(o.nodes) {
		for _, e := range o.into[n] {
			switch {
			case e.From.Kind == addr.Barrier && q.holdUp(e.From) == "":
			case inside(n) && !inside(e.From):
				before = append(before, row(e.From, n, e))
			// A dependent follows both a resource and its barrier, and is listed once.
			case inside(e.From) && !inside(n) && e.From.Kind != addr.Barrier && (n.Kind != addr.Whole || !slices.Contains(around(a), n)):
				after = append(after, row(n, e.From, e))
			}
		}
	}
	return before, after
}

// holdUp says how a barrier, or the start or end of a component, delays a create. A beforeDelete delays none.
func (q inquiry) holdUp(a addr.Address) string {
	switch w := q.waits(a); a.Kind {
	case addr.Entry:
		return w.beforeCreate
	case addr.Barrier:
		return join(", ", w.afterCreate, w.unknown())
	case addr.Whole:
		return join(", ", "all of its resources", w.afterCreate, w.unknown())
	default:
		return ""
	}
}

func (q inquiry) scheduleRules(a addr.Address) (rows [][]string) {
	waits := func(owner addr.Address, written *spec.Wait) {
		w := q.waits(owner)
		if text := join(", ", w.beforeCreate, w.afterCreate, w.beforeDelete, w.unknown()); text != "" {
			rows = append(rows, []string{owner.String() + " waits: " + text, "wait", place(written.At)})
		}
	}
	if a.Kind != addr.Whole && a.Kind != addr.Resource {
		return nil
	}
	for _, whole := range around(a) {
		waits(whole, q.writtenWait(whole))
	}
	if inner := (addr.Address{Component: a.Component, Name: a.Name + "/", Kind: addr.Whole}); addr.IsInclude(a) && q.Included[inner] != nil {
		waits(inner, q.writtenWait(inner))
	}
	subjects := q.members(a)
	for _, n := range q.members(addr.Address{Component: a.Component, Kind: addr.Whole}) {
		r, own := q.resource(n), n.Within(a.Node())
		rows = append(rows, duringRules(r, func(t addr.Address) bool { return own || slices.Contains(subjects, t) })...)
		if !r.DeleteEarly && (!own || !r.HasWait && !r.Serial && len(r.Late) == 0) {
			continue
		}
		written := q.declaration(n)
		if r.DeleteEarly {
			rows = append(rows, q.earlyRule(n, "anything else in "+n.Component+", or a former dependent,"))
		}
		if !own {
			continue
		}
		if waits(n, written.Wait); r.Serial {
			rows = append(rows, q.serialRule(n))
		}
		if len(r.Late) > 0 {
			rows = append(rows, []string{n.String() + " is created without " + latePaths(r) + ", and updated afterwards", "late", place(written.Late[0].At)})
		}
	}
	return rows
}

func duringRules(holder *compiler.Resource, concerns func(trigger addr.Address) bool) (rows [][]string) {
	for _, t := range triggers(holder) {
		if concerns(t.resource) {
			rows = append(rows, []string{holder.Address.String() + " " + t.holds() + ", and is put back afterwards", "during", place(t.rule.At)})
		}
	}
	return rows
}

func (q inquiry) earlyRule(a addr.Address, what string) []string {
	return []string{"when removed, " + a.String() + " is deleted before " + what + " changes", "deleteEarly", place(q.declaration(a).DeleteEarly.At)}
}

func (q inquiry) serialRule(a addr.Address) []string {
	checked := when(q.resource(a).Rolling, ", and each passes its afterCreate before the next")
	return []string{"the instances of " + a.String() + " run one at a time" + checked, "serial", place(q.declaration(a).Serial.At)}
}
