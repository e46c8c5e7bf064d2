package compiler

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
	"github.com/platc/platc/spec"
)

// TryOrders binds every order that a user might place, in every stage and version, and counts those orders.
// Each mistake comes once, with the smallest order that has it. Where components that mention each other allow
// more than limit orders, it tries that many, chosen with the seed, and says so in a warning.
func (c *Catalog) TryOrders(ctx context.Context, limit int, seed uint64) (problems diag.List, tried int, err error) {
	if c.spec.Broken || c.platform.faulty {
		return nil, 0, nil
	}
	t := c.newTrials()
	var all []combination
	seen, anySampled := map[string]bool{}, false
	for _, names := range t.circles() {
		found, sampled := t.newCircle(names).combinations(limit, seed)
		if anySampled = anySampled || sampled; sampled {
			problems.Add(warning(diag.Errorf(diag.Span{}, codeSampled, "%s mention each other and allow more than %d orders, so %d were tried, chosen with the seed %d",
				words.Few(names, 5), limit, len(found), seed)).Helpf("raise --limit to try them all, or change --seed to try others"))
		}
		for _, one := range found {
			if !seen[one.key()] {
				seen[one.key()], all = true, append(all, one)
			}
		}
	}
	slices.SortStableFunc(all, bySize)

	outcomes := make([]outcome, len(all))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, one := range all {
		group.Go(func() error {
			if ctx.Err() == nil {
				outcomes[i] = t.try(one)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, 0, err
	}
	for _, o := range outcomes {
		if o.allowed {
			tried++
		}
	}
	for _, f := range firstFaults(outcomes) {
		if anySampled && !f.Warning {
			f = t.shrunk(f)
		}
		problems.Add(f.explained())
	}
	if !anySampled {
		problems.Add(neverAllowed(all, outcomes)...)
	}
	return c.Conceal(c.fresh(problems)), tried, nil
}

// trials has what all trials of one catalog share.
type trials struct {
	*menu
	people []persona
	// examples has what is given for each required param: its examples, or else one unknown.
	examples map[*param][]*binding
	// unsetVars stand for what a user may give under `userVars`.
	unsetVars []*binding
}

// trial is one stack that nobody has ordered.
type trial struct {
	*trials
	combination
	stack addr.Stack
	// example says which of its examples each param gets. Binding finds out mostExamples, and which params have none.
	example, mostExamples int
	unknown               []string
}

func (c *Catalog) newTrials() *trials {
	t := &trials{menu: c.newMenu(), examples: map[*param][]*binding{}}
	t.people = t.personas()
	k := &unit{catalog: c, def: c.platform}
	unknown := func(name spec.Name) *binding {
		b := k.bind(spec.Field{Name: name, Value: &spec.Node{At: name.At, Value: value.Unknown()}}, inOrder, secrecy{})
		b.source.broken = true // What must be known before a run would be, in a real order.
		return b
	}
	for _, d := range c.entries {
		for _, p := range d.params {
			if !p.required() {
				continue
			}
			for _, schema := range p.applying(p.Schema, "allOf") {
				for _, example := range cmp.Or(schema.Get("examples"), &spec.Node{}).Items {
					t.examples[p] = append(t.examples[p], k.bind(spec.Field{Name: p.Name, Value: literally(example)}, inOrder, secrecy{all: p.Secret}))
				}
			}
			if t.examples[p] == nil {
				t.examples[p] = []*binding{unknown(p.Name)}
			}
		}
	}
	for _, name := range c.spec.UserVars {
		t.unsetVars = append(t.unsetVars, unknown(name))
	}
	return t
}

// literally copies YAML so that it compiles to itself. An example is data, even where it holds ${.
func literally(n *spec.Node) *spec.Node {
	escape := strings.NewReplacer("${", "$${").Replace
	copied := &spec.Node{Kind: n.Kind, At: n.At, Value: n.Value}
	if text := n.Value.Text(); escape(text) != text {
		copied.Value = value.String(escape(text))
	}
	for _, item := range n.Items {
		copied.Items = append(copied.Items, literally(item))
	}
	for _, field := range n.Fields {
		copied.Fields = append(copied.Fields, spec.Field{Name: spec.Name{Text: escape(field.Text), At: field.At}, Value: literally(field.Value)})
	}
	return copied
}

// binder has nothing of any user's file, even if the user has one.
func (t *trial) binder() *binder {
	b := t.newBinder(addr.Stack{Stage: t.stack.Stage})
	b.Stack, b.trial, b.evaluation.thorough = t.stack, t, true
	for _, v := range t.unsetVars {
		if b.vars[v.Text] == nil {
			b.vars[v.Text] = &node{at: v.At, owner: b.platform, role: roleVar, name: v.Text, binding: v}
		}
	}
	return b
}

// orders are what the user's file would list. Each is placed at its component's file.
func (t *trial) orders() (orders []*order) {
	for _, name := range t.names {
		d := t.definitions[t.kinds[name]]
		orders = append(orders, &order{name: spec.Name{Text: name, At: t.versionOf(t.Catalog, d.Name.Text).Name.At}, kind: d.Name, def: d})
	}
	return orders
}

// giveParams gives an order the required params that neither a bundle nor the platform has given it.
func (t *trial) giveParams(o *order) {
	for _, p := range o.def.params {
		examples := t.examples[p]
		if o.params[p.Name.Text] != nil || examples == nil {
			continue
		}
		given := examples[t.example%len(examples)]
		o.params[p.Name.Text], t.mostExamples = given, max(t.mostExamples, len(examples))
		if given.source.broken {
			t.unknown = append(t.unknown, o.name.Text+"."+p.Name.Text)
		}
	}
}

// run gives the stack's mistakes. If `requires` or `allowedUsers` does not allow the stack, it gives only those reasons.
func (t *trial) run() (problems diag.List, allowed bool) {
	b := t.binder()
	b.runPasses()
	for _, p := range slices.Concat(b.ordered, b.included) {
		problems.Add(b.unmetRequires(p.def, p.at)...)
		if p.inclusion == nil && !p.def.allows(t.stack.User) {
			problems.Add(notAllowedUser(p.at, t.stack.User, p.def))
		}
	}
	if len(problems) > 0 {
		return problems, false
	}
	if problems = b.findings(); !b.faulty && !problems.HasErrors() {
		// A policy that denies an order does its job. One that cannot be evaluated does not.
		_, failures := b.KnownBreaches()
		problems.Add(failures...)
	}
	// The other warnings are either the inspection's too, or about this one order, as that a patch matches nothing in it.
	return slices.DeleteFunc(problems, func(d diag.Diagnostic) bool { return d.Warning && !isAboutTypes(d) }), true
}

// fault is a mistake, with a trial that has it.
type fault struct {
	diag.Diagnostic
	in *trial
}

type faultKey struct {
	at      diag.Span
	code    diag.Code
	warning bool
}

func keyOf(d diag.Diagnostic) faultKey { return faultKey{d.At, d.Code, d.Warning} }

// outcome is what all trials of one combination have shown.
type outcome struct {
	allowed bool
	faults  []fault
	// refusals say why a trial was not allowed.
	refusals []fault
}

// try runs a combination in each stage, with each example, and for each sort of user that its expressions tell apart.
func (t *trials) try(c combination) (o outcome) {
	definitions, _ := t.contents(c, true)
	asked := t.groupsAsked(definitions)
	people := slices.DeleteFunc(slices.Clone(t.people), func(p persona) bool {
		return slices.ContainsFunc(c.names, func(name string) bool { return !c.versionOf(t.Catalog, t.kinds[name]).allows(p.name) })
	})
	if len(people) == 0 {
		people = t.people[:1] // to learn the reason
	}
	for _, stage := range t.spec.Stages {
		done := map[string]bool{}
		for _, p := range people {
			sort := membership(asked, p.name)
			for example, examples := 0, 1; example < examples && (example > 0 || !done[sort]); example++ {
				one := &trial{trials: t, combination: c, stack: addr.Stack{User: p.name, Stage: stage.Name.Text}, example: example}
				allowed := o.add(one, p.real)
				examples, done[sort] = max(examples, one.mostExamples), done[sort] || allowed
			}
		}
	}
	return o
}

func (o *outcome) add(t *trial, realUser string) (allowed bool) {
	again := *t
	problems, allowed := t.run()
	if allowed && len(problems) > 0 && realUser != "" && realUser != t.stack.User {
		// The name may be all that is wrong, as where a var has an entry for each user.
		again.stack.User = realUser
		real, _ := again.run()
		if !slices.EqualFunc(problems, real, func(x, y diag.Diagnostic) bool { return keyOf(x) == keyOf(y) }) {
			t, problems = &again, real
		}
	}
	o.allowed = o.allowed || allowed
	for _, d := range problems {
		if allowed {
			o.faults = append(o.faults, fault{d, t})
		} else {
			o.refusals = append(o.refusals, fault{d, t})
		}
	}
	return allowed
}

// firstFaults has each fault once, from the first outcome that has it. Errors come before warnings.
func firstFaults(outcomes []outcome) []fault {
	var errors, warnings []fault
	seen := map[faultKey]bool{}
	for _, o := range outcomes {
		for _, f := range o.faults {
			switch key := keyOf(f.Diagnostic); {
			case seen[key]:
			case f.Warning:
				seen[key], warnings = true, append(warnings, f)
			default:
				seen[key], errors = true, append(errors, f)
			}
		}
	}
	return append(errors, warnings...)
}

// shrunk takes components and versions out of a sampled order for as long as the fault stays.
func (t *trials) shrunk(f fault) fault {
	c := f.in.combination
	var smaller []combination
	for i := range c.names {
		smaller = append(smaller, combination{slices.Delete(slices.Clone(c.names), i, i+1), c.versions})
	}
	for i := range c.versions {
		smaller = append(smaller, combination{c.names, slices.Delete(slices.Clone(c.versions), i, i+1)})
	}
	for _, less := range smaller {
		one := &trial{trials: t, combination: t.trimmed(less), stack: f.in.stack, example: f.in.example}
		problems, allowed := one.run()
		if i := slices.IndexFunc(problems, func(d diag.Diagnostic) bool { return keyOf(d) == keyOf(f.Diagnostic) }); allowed && i >= 0 {
			return t.shrunk(fault{problems[i], one})
		}
	}
	return f
}

// neverAllowed tells why a component is in no order that was tried, so that it does not pass for checked.
func neverAllowed(all []combination, outcomes []outcome) (problems diag.List) {
	settled := map[string]bool{}
	for i, c := range all {
		for _, name := range c.names {
			settled[name] = settled[name] || outcomes[i].allowed
		}
	}
	for i, c := range all {
		for _, name := range c.names {
			if refusals := outcomes[i].refusals; !settled[name] && len(refusals) > 0 {
				settled[name] = true
				problems.Add(refusals[0].Notef(diag.Span{}, "so no user can order %s, whatever else they order", name))
			}
		}
	}
	return problems
}

func (f fault) explained() diag.Diagnostic {
	t := f.in
	order := fmt.Sprintf("`components: [%s]` in %s", strings.Join(t.names, ", "), t.stack)
	if len(t.versions) > 0 {
		order += ", with " + strings.Join(t.titles(), " and ")
	}
	if t.mostExamples > 1 {
		order += fmt.Sprintf(", with example %d of each required param", t.example+1)
	}
	if f.Warning {
		return f.Notef(diag.Span{}, "the smallest order that has this is %s", order)
	}
	d := f.Notef(diag.Span{}, "the smallest order that fails is %s", order)
	if len(t.unknown) > 0 && (d.Code == codeCycle || d.Code == codeNotOrdered) {
		d = d.Notef(diag.Span{}, "a param without `examples` is unknown, so all that it may choose counts at once: %s", words.Few(t.unknown, 5))
	}
	return d
}
