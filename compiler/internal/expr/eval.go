package expr

import (
	"slices"

	"github.com/platc/platc/internal/model/value"
)

// evaluator runs programs, one at a time.
type evaluator struct {
	scope  Scope
	budget int
	slots  []slot
	// account is that of an order file, which is charged too. spent is this evaluator's share of it.
	account *account
	spent   int
	// patterns are the regular expressions that it has compiled.
	patterns map[string]*pattern
	// warnings are about the program that is running. One without a place is about all of it.
	warnings []*failure
	typing   *typing
}

// slot holds a variable. That of cel.bind is pending until it is first read.
type slot struct {
	val
	pending *node
}

func (e *evaluator) enter(p *program) { e.slots = slices.Grow(e.slots[:0], p.slots)[:p.slots] }

func (e *evaluator) program(p *program) val {
	e.enter(p)
	return e.eval(p.root)
}

func (e *evaluator) eval(n *node) val {
	if !e.spend(stepCost) {
		return tooCostly().located(n.at)
	}
	var v val
	switch n.op {
	case opConstant:
		return *n.constant
	case opReference:
		v = e.reference(n)
	case opVariable:
		s := &e.slots[n.slots[0]]
		if s.pending != nil {
			*s = slot{val: e.eval(s.pending)}
		}
		return s.val
	case opSelect:
		v = e.selection(n)
	case opList:
		v = e.list(n)
	case opMap:
		v = e.mapping(n)
	case opConditional:
		v = e.conditional(n)
	case opAnd, opOr:
		v = e.logical(n)
	case opOrElse, opOptMap:
		v = e.withOptional(n)
	case opCoalesce:
		v = e.coalesce(n)
	case opBind:
		e.slots[n.slots[0]] = slot{pending: n.args[0]}
		v = e.eval(n.args[1])
	case opLoop:
		v = e.loop(n)
	case opCall:
		v = e.call(n)
	}
	if v.err != nil && v.err.at == (extent{}) && !e.surcharge(1, failureCost) {
		v = tooCostly()
	}
	return v.located(n.at)
}

// condition evaluates n to a boolean, an unknown or a failure.
func (e *evaluator) condition(n *node) val {
	v := e.eval(n)
	switch {
	case v.isUnknown():
		return e.unknownCondition(n, v)
	case v.is(value.KindBool):
		return v
	}
	return notCondition(v).located(n.at)
}

func notCondition(v val) val {
	return failf("a condition must be true or false, and this is %s", v.describe()).
		helpf("compare it, as in x != '' or x != null, or ask has(a.b)").marked(v.Marks())
}

func (e *evaluator) conditional(n *node) val {
	condition := e.condition(n.args[0])
	if condition.isUnknown() {
		return e.eitherArm(n, condition)
	}
	if e.passOver(n, condition); condition.AsBool() {
		return e.eval(n.args[1]).marked(condition.Marks())
	}
	return e.eval(n.args[2]).marked(condition.Marks())
}

func (e *evaluator) logical(n *node) val {
	j := junction{deciding: n.op == opOr}
	start := e.typing.count()
	left, right := e.condition(n.args[0]), unknown()
	middle := e.typing.count()
	if !j.add(left) {
		right = e.condition(n.args[1])
		j.add(right)
	}
	e.typing.joined(n, start, middle, left, right)
	return j.result()
}

// junction joins conditions as && or || does in CEL: the deciding value wins over an unknown,
// and an unknown over a failure, in whatever order they come.
type junction struct {
	deciding         bool
	decided, unknown bool
	err              *failure
	read             gathered
}

// add takes one more condition, and reports whether that settles it.
func (j *junction) add(v val) bool {
	j.read.add(v.Marks())
	switch {
	case v.err != nil:
		if j.err == nil || v.err.fatal {
			j.err = v.err
		}
		return v.err.fatal
	case v.isUnknown():
		j.unknown = true
	default:
		j.decided = v.AsBool() == j.deciding
	}
	return j.decided
}

func (j *junction) result() val {
	v := boolean(!j.deciding)
	switch {
	case j.decided:
		v = boolean(j.deciding)
	case j.err != nil && (j.err.fatal || !j.unknown):
		v = val{Value: value.Unknown(), err: j.err}
	case j.unknown:
		v = unknown().typed(boolType)
	}
	return v.marked(j.read.marks())
}

func (e *evaluator) withOptional(n *node) val {
	subject := e.eval(n.args[0])
	switch {
	case subject.isUnknown():
		return e.unknownOptional(n, subject)
	case !subject.isOptional():
		return notOptional(n.name, subject)
	case n.op == opOrElse && subject.isAbsent():
		return e.eval(n.args[1]).marked(subject.Marks())
	case n.name == "orValue":
		if subject.IsNull() {
			e.warnOfNull(n)
		}
		return subject.present()
	case n.name == "or" || subject.isAbsent():
		return subject
	}
	e.slots[n.slots[0]] = slot{val: subject.present()}
	v := e.eval(n.args[1]).marked(subject.Marks())
	if n.name == "optMap" {
		return optional(v)
	}
	if !v.isUnknown() && !v.isOptional() {
		return notOptional(n.name, v)
	}
	return v
}

func notOptional(user string, v val) val {
	return failf("%s needs an optional, and this is %s", user, v.describe()).helpf("select with ?., as in a.?b or a[?k]").marked(v.Marks()).mistyped()
}

// element evaluates an item or value of a literal, and reports whether it stays.
// The marks of whatever decides that go to whole, the marks of the list or map. unsure is set if it is not known yet.
func (e *evaluator) element(n *node, i int, whole *gathered, unsure *bool) (val, bool) {
	v := e.eval(n.args[i])
	switch {
	case !e.spend(itemCost):
		return tooCostly(), false
	case v.err != nil || !n.mayLack[i]:
		return v, true
	case v.isUnknown():
		*unsure = true
		whole.add(value.Marks{Sources: v.Marks().Sources})
		return v.typed(nil), true
	case !v.isOptional():
		return notOptional("an entry that starts with ?", v).located(n.args[i].at), false
	case v.isAbsent():
		whole.add(v.Marks())
		return v, false
	}
	return v.present(), true
}

func (e *evaluator) list(n *node) val {
	var items listBuilder
	var whole gathered
	var unsure bool
	for i := range n.args {
		item, stays := e.element(n, i, &whole, &unsure)
		if item.err != nil {
			return item
		}
		if stays {
			items.add(item)
		}
	}
	return e.unless(unsure, items.list().marked(whole.marks()))
}

func (e *evaluator) mapping(n *node) val {
	var m mapMaker
	for i := 0; i < len(n.args); i += 2 {
		key := e.eval(n.args[i])
		if key.err != nil {
			return key
		}
		field, stays := e.element(n, i+1, &m.whole, &m.open)
		if field.err != nil {
			return field
		}
		if stays {
			if failed := m.put(e, key, field); failed.err != nil {
				return failed.located(n.args[i].at)
			}
		}
	}
	return m.made(e)
}

// unless is v. But if it is unsure which items or keys v has, it is an unknown with all of v's marks.
func (e *evaluator) unless(unsure bool, v val) val {
	switch {
	case !unsure:
		return v
	case !e.weigh(v):
		return tooCostly()
	}
	return unknown().marked(v.AllMarks())
}

// mapMaker builds a map whose keys are computed.
type mapMaker struct {
	fields mapBuilder
	whole  gathered
	// unsure says that a key is unknown, and open that a known key may turn out to be left out.
	unsure, open bool
}

// put adds a field. What it returns matters only if it failed.
func (m *mapMaker) put(e *evaluator, key, field val) val {
	m.whole.add(key.Marks())
	switch {
	case !e.spend(itemCost + len(key.Text())):
		return tooCostly()
	case key.isUnknown():
		m.unsure = true
		field = e.unless(true, field)
		m.whole.add(field.Marks())
		return field
	case !key.isScalar():
		return badKey(key)
	case !m.fields.set(key.Text(), field):
		key = key.marked(m.whole.marks())
		return failf("the key %s is in this map twice", quoted(key)).helpf("make the keys differ, or use merge() to let one win").marked(key.Marks())
	}
	return val{}
}

func (m *mapMaker) made(e *evaluator) val {
	return e.unless(m.unsure, m.fields.result(m.open).marked(m.whole.marks()))
}
