package expr

import (
	"slices"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// A Typer is a Scope whose unknowns carry types. Evaluation passes those on, and tells it of each operation that fails
// whatever the unknowns turn out to be. That changes no result: the operation gives an unknown, as it would without types.
type Typer interface {
	// Mistyped is told of one such operation. It is a warning if the types themselves leave a way out, such as null.
	// reached is false if a run may never get to it, or may not mind its failure.
	Mistyped(d diag.Diagnostic, reached bool)
	// Explores asks for the branches and loops that wait for an unknown to be evaluated too, for their types alone.
	Explores() bool
}

// typing is the part of an evaluator that serves a Typer. It is nil for any other Scope.
type typing struct {
	typer    Typer
	explores bool
	// findings are those of the expression that is being evaluated.
	findings []finding
}

type finding struct {
	*failure
	unreached bool
}

func typingFor(s Scope) *typing {
	if typer, ok := s.(Typer); ok {
		return &typing{typer: typer, explores: typer.Explores()}
	}
	return nil
}

var (
	boolType    = &value.Type{Kinds: value.Bools}
	integerType = &value.Type{Kinds: value.Ints}
	stringType  = &value.Type{Kinds: value.Strings}
)

// typed gives an unknown its type.
func (v val) typed(t *value.Type) val {
	v.Value = v.Typed(t)
	return v
}

// typeOf is nil for a known value with a part that no Type can tell, such as bytes.
func typeOf(v val) *value.Type {
	if v.err != nil || v.extra != nil {
		return nil
	}
	return v.Type()
}

// mistyped marks a failure that other values of the same types would have too.
func (v val) mistyped() val {
	if v.err != nil {
		v.err.mistyped = true
	}
	return v
}

func (t *typing) note(failed val, at extent, doubtful bool) {
	failed.located(at).err.Warning = doubtful
	t.findings = append(t.findings, finding{failure: failed.err})
}

// count marks the point from which spare and doubt apply.
func (t *typing) count() int {
	if t == nil {
		return 0
	}
	return len(t.findings)
}

// spare says that a run may get by the findings since count gave from.
func (t *typing) spare(from int) {
	for i := from; i < t.count(); i++ {
		t.findings[i].unreached = true
	}
}

// doubt makes them warnings in any case.
func (t *typing) doubt(from int) {
	for i := from; i < t.count(); i++ {
		t.findings[i].Warning = true
	}
}

// joined judges the findings in the operands of && or ||, which begin at start and at middle.
// An operand hides the failure of the other if it decides.
func (t *typing) joined(n *node, start, middle int, left, right val) {
	if t.count() > middle && n.args[0].holds(asksType) {
		t.findings = t.findings[:middle]
	}
	mayDecide := func(v val) bool { return v.isUnknown() || v.AsBool() == (n.op == opOr) }
	if middle > start && mayDecide(right) || t.count() > middle && mayDecide(left) {
		t.spare(start)
	}
}

// finish hands on the findings of one expression, and fits the types in its result to what leaving it does to optionals.
func (t *typing) finish(v val, placed func(*failure) diag.List) val {
	if t == nil {
		return v
	}
	for _, f := range t.findings {
		t.typer.Mistyped(placed(f.failure)[0], !f.unreached)
	}
	t.findings = t.findings[:0]
	isOptional := func(part value.Value) bool {
		return part.Kind() == value.KindUnknown && part.Type() != nil && part.Type().Optional
	}
	switch {
	case isOptional(v.Value):
		return v.typed(v.Type().AsOptional(false).OrNull())
	case v.Holds(isOptional):
		v.Value = v.Retyped(forgotten)
	}
	return v
}

func forgotten(*value.Type) *value.Type { return nil }

// mayVanish reports whether an item or field is an unknown that is left out if it turns out to be null.
func mayVanish(part value.Value) bool {
	return part.Kind() == value.KindUnknown && part.Type().MayBeNull()
}

// kept is an expression's result as a part of a list or map in the YAML. If it vanishes, what reads it there reads something else.
func (t *typing) kept(part value.Value) value.Value {
	if t != nil && mayVanish(part) {
		return part.Typed(part.Type().Doubted())
	}
	return part
}

// shifted doubts the items that move up if one before them vanishes.
func (t *typing) shifted(items []value.Value) {
	if t == nil {
		return
	}
	if first := slices.IndexFunc(items, mayVanish); first >= 0 {
		for i := first + 1; i < len(items); i++ {
			items[i] = items[i].Retyped((*value.Type).Doubted)
		}
	}
}

// aside gives the type of an operand that evaluation does not enter, as far as that can be told.
func (e *evaluator) aside(n *node) *value.Type {
	if n.op == opConstant {
		return typeOf(*n.constant)
	}
	if !e.typing.explores {
		return nil
	}
	defer e.typing.spare(e.typing.count())
	v := e.eval(n)
	if v.err != nil && v.err.mistyped {
		e.typing.note(v, n.at, false)
	}
	return typeOf(v)
}

// holds reports whether the node, or one below it, passes the test.
func (n *node) holds(test func(*node) bool) bool {
	return n != nil && (test(n) || slices.ContainsFunc(n.args, func(arg *node) bool { return arg.holds(test) }))
}

// asksType is true for type(x). What such a condition guards is meant for only some of the types that x has elsewhere.
func asksType(n *node) bool { return n.op == opCall && n.name == "type" }

// eitherArm is the unknown that a conditional gives while its condition is unknown.
func (e *evaluator) eitherArm(n *node, condition val) val {
	if e.typing == nil || condition.err != nil || n.args[0].holds(asksType) {
		return condition.typed(nil)
	}
	return condition.typed(e.aside(n.args[1]).Or(e.aside(n.args[2])))
}

// passOver looks at the arm that a known condition rules out. Where that guards against null, or reads a variable,
// the arm is not meant for the values at hand.
func (e *evaluator) passOver(n *node, condition val) {
	guards := func(n *node) bool {
		return asksType(n) || n.op == opVariable || n.op == opConstant && n.constant.IsNull()
	}
	if e.typing == nil || !e.typing.explores || n.args[0].holds(guards) {
		return
	}
	defer e.typing.doubt(e.typing.count())
	if condition.AsBool() {
		e.aside(n.args[2])
	} else {
		e.aside(n.args[1])
	}
}

// unknownCondition checks that an unknown can be true or false.
func (e *evaluator) unknownCondition(n *node, v val) val {
	e.try(n.at, []val{v}, func(_ *evaluator, args []val) val {
		if args[0].is(value.KindBool) {
			return args[0]
		}
		return notCondition(args[0]).mistyped()
	})
	return v
}

// unknownText checks that an unknown can be part of text.
func (e *evaluator) unknownText(v val) val {
	if t := v.Type(); t != nil && !t.Kinds.Any(value.Scalars) {
		e.try(extent{}, []val{v}, func(e *evaluator, args []val) val { return e.asText(args[0]).mistyped() })
	}
	return v
}

// unknownOptional is what or, orValue, optMap and optFlatMap make of an unknown.
func (e *evaluator) unknownOptional(n *node, subject val) val {
	t := typeOf(subject)
	if e.typing == nil || subject.err != nil {
		return subject.typed(nil)
	}
	e.try(n.at, []val{subject}, func(_ *evaluator, args []val) val {
		if args[0].isOptional() {
			return args[0]
		}
		return notOptional(n.name, args[0])
	})
	if n.op == opOptMap {
		e.slots[n.slots[0]] = slot{val: unknown().typed(t.AsOptional(false))}
	}
	switch other := e.aside(n.args[1]); n.name {
	case "orValue":
		return subject.typed(t.AsOptional(false).Or(other))
	case "or":
		return subject.typed(t.Or(other))
	}
	return subject.typed(nil)
}

// coalesced is the type of a coalesce whose first operand is unknown.
func (e *evaluator) coalesced(n *node, first val) *value.Type {
	if e.typing == nil {
		return nil
	}
	fallback := e.aside(n.args[1])
	if fallback.MayBeNull() {
		fallback = fallback.AsOptional(false).OrNull()
	}
	return typeOf(first).AsOptional(false).Or(fallback)
}

// unknownLoop is what a loop makes of an unknown list or map.
func (e *evaluator) unknownLoop(n *node, over val) val {
	t := typeOf(over)
	if e.typing == nil || over.err != nil {
		return over.typed(nil)
	}
	e.try(n.at, []val{over}, func(_ *evaluator, args []val) val {
		if args[0].is(value.KindList) || args[0].isMap() && n.name != "sortBy" {
			return args[0]
		}
		return mismatch(n.name, args[0])
	})
	var key, part, lone *value.Type
	switch {
	case t == nil:
	case t.Kinds.Only(value.Lists):
		key, part, lone = integerType, t.Item(), t.Item()
	case t.Kinds.Only(value.Maps):
		key, part, lone = stringType, t.Item(), stringType
	}
	if t != nil && t.Doubtful {
		key, lone = key.Doubted(), lone.Doubted()
	}
	e.slots[n.slots[0]] = slot{val: unknown().typed(lone)}
	if len(n.slots) == 2 {
		e.slots[n.slots[0]], e.slots[n.slots[1]] = slot{val: unknown().typed(key)}, slot{val: unknown().typed(part)}
	}
	var body *value.Type
	if filter := n.args[1]; !filter.holds(asksType) {
		if filter != nil {
			e.asideCondition(filter)
		}
		body = e.aside(n.args[2])
	}
	switch n.name {
	case "all", "exists", "exists_one", "existsOne":
		return over.typed(boolType)
	case "filter", "sortBy":
		return over.typed(value.ContainerOf(value.Lists, lone))
	case "map", "transformList":
		return over.typed(value.ContainerOf(value.Lists, body))
	case "transformMap":
		return over.typed(value.ContainerOf(value.PlainMaps, body))
	}
	return over.typed(nil)
}

// mayMissTurns reports whether a loop over a known list or map may yet leave out a turn, or overlook its failure.
func mayMissTurns(n *node, over val) bool {
	return n.name == "all" || n.name == "exists" || slices.ContainsFunc(slices.Collect(over.UnknownParts()), mayVanish)
}

func (e *evaluator) asideCondition(n *node) {
	defer e.typing.spare(e.typing.count())
	e.unknownCondition(n, unknown().typed(e.aside(n)))
}

// choose is pick for a selection that is written out.
func (e *evaluator) choose(n *node, from, key val, mayLack bool) val {
	v := e.pick(from, key, mayLack)
	if e.typing == nil || v.err != nil || !v.isUnknown() || !from.isUnknown() && !key.isUnknown() {
		return v
	}
	t := typeOf(from)
	if t == nil {
		return v.typed(nil)
	}
	named := key.isScalar() && t.Kinds.Any(value.Maps)
	if !named {
		e.try(n.at, []val{from, key}, func(e *evaluator, args []val) val { return e.pick(args[0], args[1], mayLack) })
	}
	mayLack = mayLack || t.Optional
	var part *value.Type
	var listed bool
	switch {
	case named:
		// The compiler holds the names after resources.X and lookups.X against the schema, whether or not they are reached.
		// It lets urn pass, which no resource has.
		told := n.op == opReference && (n.path[0] == "resources" || n.path[0] == "lookups") && key.Text() != "urn"
		if part, listed = t.Field(key.Text()); !listed && !mayLack && !told && !key.IsSecret() && !from.IsSecret() {
			e.typing.note(unlisted(t, key), n.at, t.Doubtful || !t.Exact)
		}
	case from.isUnknown() && (t.Kinds.Only(value.Lists) || t.Kinds.Only(value.Maps)):
		part = t.Item()
	}
	if mayLack {
		part = part.AsOptional(true)
	}
	return v.typed(part)
}

func unlisted(t *value.Type, key val) val {
	help := suggest(key.Text(), t.Parts.FieldNames())
	if help == "" {
		help = "write a.?b or has(a.b) if it may be missing"
	}
	return failf("this map has no field %s", quoted(key)).coded(codeUnknownName).helpf("%s", help)
}
