package compiler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

const mostInstances = 100_000

// repetition holds the keys that decide which instances a resource or a lookup has.
type repetition struct {
	when *source
	// filters means that when reads each, and so picks among the instances.
	filters bool
	forEach []*binding // sorted by name
	key     *source
}

func (k *unit) repetition(when *spec.Node, lists []spec.Field, key *spec.Node, where site) repetition {
	r := repetition{when: k.compile(when, where.within(lists)), forEach: k.bindings(lists, where), key: k.compile(key, where.within(lists))}
	r.filters = r.when.reads("each")
	slices.SortFunc(r.forEach, func(a, b *binding) int { return cmp.Compare(a.Text, b.Text) })
	return r
}

// repetition is nil unless the node is a resource, a lookup or an include.
func (n *node) repetition() *repetition {
	switch {
	case n.resource != nil:
		return &n.resource.repetition
	case n.lookup != nil:
		return &n.lookup.repetition
	case n.include != nil:
		return &n.include.repetition
	}
	return nil
}

func (r *repetition) conditional() bool { return r != nil && (r.when != nil || r.forEach != nil) }

// selected is what a reference selects of one instance.
func (r *repetition) selected(ref expr.Ref) []string {
	if r.forEach != nil {
		return ref.Path[3:]
	}
	return ref.Path[2:]
}

// printLists comes last in a fingerprint. Where a secret is made from an item, the lists are as secret as a literal would be.
func (r *repetition) printLists(p *printer) {
	items := secrecy{digestOnly: true}
	for _, sink := range p.sinks {
		if sink.reads("each") {
			items = secrecy{all: items.all || sink.sure, unsure: true, digestOnly: items.digestOnly && sink.onlyWords}
		}
	}
	for _, list := range r.forEach {
		p.text(list.Text)
		p.forEachList(list.source, items)
	}
}

// relayRepetition links what a node without instances would have read.
func (s *scope) relayRepetition(r repetition, others ...*source) {
	s.each = value.Unknown()
	for _, list := range r.forEach {
		s.link(list.source)
	}
	for _, src := range append(others, r.key) {
		s.link(src)
	}
}

// members are the instances that a repetition gives.
type members struct {
	disabled, deferred bool
	// marks are those of when and the lists, and pending those of what is not known yet.
	marks, pending value.Marks
	// items are sorted by key. While checking, a deferred resource has stand-ins, so that the rest of it is checked too.
	items []item
}

// item is one combination of the lists.
type item struct {
	key string
	// standIn means that its key is not known yet.
	standIn bool
	each    value.Value
	marks   value.Marks
}

// entry is one item of one list, with its part of the default key.
type entry struct{ value, key value.Value }

func (m *members) await(v value.Value) {
	m.deferred, m.pending = true, m.pending.Union(v.AllMarks())
}

// outline is what can be told of the node's value before it runs.
func (m *members) outline(r *repetition, instance *value.Type) value.Value {
	switch {
	case m.disabled:
		return value.Null()
	case m.deferred:
		return value.Unknown().Typed(r.typeOf(instance))
	case r.forEach == nil:
		return value.Unknown().Typed(instance)
	}
	byKey := make(map[string]value.Value, len(m.items))
	for _, it := range m.items {
		byKey[it.key] = value.Unknown().Typed(instance)
	}
	return value.Map(byKey)
}

func (s *scope) members() *members {
	r, m := s.node.repetition(), &members{}
	s.each, s.among = value.Unknown(), m
	when := s.firstCondition(r)
	m.marks = when.Marks()
	switch {
	case isFalse(when):
		m.disabled = true
		return m
	case when.Kind() == value.KindUnknown && (!r.filters || s.undecided(when)):
		if m.await(when); !s.e.checking || s.undecided(when) {
			return m
		}
	}

	lists, count := make([][]entry, len(r.forEach)), 1
	for i, list := range r.forEach {
		lists[i] = s.entries(list, m)
		count = min(count*len(lists[i]), mostInstances+1)
	}
	if m.deferred && !s.e.checking || !s.count(count) {
		m.deferred = true
		return m
	}
	m.items = make([]item, 0, count)
	combination := make([]entry, len(lists))
	for index := range count {
		for i, list := range lists {
			combination[i], index = list[index%len(list)], index/len(list)
		}
		if s.combine(combination, when.Marks(), m); s.failed() && !s.e.rehearsal {
			m.deferred = true
			break
		}
	}
	slices.SortStableFunc(m.items, func(a, b item) int { return cmp.Compare(a.key, b.key) })
	s.refuseDuplicates(m)
	return m
}

// firstCondition evaluates when before there is an item. One that reads each may still be false for all of them.
func (s *scope) firstCondition(r *repetition) value.Value {
	if !r.filters {
		return s.condition(r.when)
	}
	// Without an item no branch can be ruled out, so this must neither link nor fail.
	if v, err := r.when.Eval(s); err == nil && isFalse(v) {
		return s.condition(r.when)
	}
	s.link(r.when)
	return value.Unknown()
}

// count adds the resource's instances to the stack's, before any of them is made.
func (s *scope) count(instances int) bool {
	e := s.e
	if s.node.resource == nil && s.node.repetition().forEach == nil {
		return true
	}
	others := e.total - e.instances[s.node]
	if others+instances > mostInstances {
		s.report(diag.Errorf(s.node.at, codeTooLarge, "`%s` takes the stack past 100,000 resource instances", s.node.name).
			Helpf("forEach makes one for each combination of its lists: shorten them, or split the stack"))
		return false
	}
	e.instances[s.node], e.total = instances, others+instances
	return true
}

func (s *scope) entries(list *binding, m *members) []entry {
	v := s.eval(list.source)
	m.marks = m.marks.Union(v.Marks())
	var entries []entry
	switch {
	case v.Kind() == value.KindList:
		for _, it := range v.Items() {
			entries = append(entries, entry{it, it})
		}
		return entries
	case v.Kind() == value.KindMap && !v.IsOpen():
		for _, name := range v.Keys() {
			key := value.String(name).Marked(v.Marks())
			entries = append(entries, entry{value.Map(map[string]value.Value{"key": key, "value": v.Get(name)}), key})
		}
		return entries
	case v.Kind() != value.KindUnknown && v.Kind() != value.KindMap:
		s.report(diag.Errorf(list.source.node.At, codeBadValue, "`%s` must be a list or a map, and this gives %s", list.Text, article(v)).
			Helpf("give [] for no instance"))
	}
	stand := s.standIn(list, v)
	m.await(v)
	return []entry{stand}
}

func (s *scope) combine(combination []entry, marks value.Marks, m *members) {
	r := s.node.repetition()
	if r.forEach == nil {
		m.items = append(m.items, item{marks: marks})
		return
	}
	fields := make(map[string]value.Value, len(combination))
	for i, e := range combination {
		fields[r.forEach[i].Text] = e.value
		marks = marks.Union(e.value.AllMarks())
	}
	s.each = value.Map(fields)
	if r.filters {
		when := s.condition(r.when)
		marks, m.marks = marks.Union(when.Marks()), m.marks.Union(when.Marks())
		if when.Kind() == value.KindUnknown {
			m.await(when)
		}
		if isFalse(when) || when.Kind() == value.KindUnknown && !s.e.checking {
			return
		}
	}
	key := s.key(combination)
	if key.Kind() == value.KindUnknown {
		m.await(key)
	}
	m.items = append(m.items, item{key: key.Text(), standIn: key.Kind() == value.KindUnknown, each: s.each, marks: marks.Union(key.Marks())})
}

// key is a string or unknown.
func (s *scope) key(combination []entry) value.Value {
	r := s.node.repetition()
	if r.key != nil {
		return s.keyPart(s.eval(r.key), r.key.node.At, "make it from text that tells the items apart, as in ${each.%s.name}", r.forEach[0].Text)
	}
	parts := make([]string, len(combination))
	var marks value.Marks
	known := true
	for i, e := range combination {
		list := r.forEach[i]
		part := s.keyPart(e.key, list.source.node.At, "add a `key` that tells the items apart, as in `key: ${each.%s.name}`", list.Text)
		parts[i], marks, known = part.Text(), marks.Union(part.Marks()), known && part.Kind() != value.KindUnknown
	}
	if !known {
		return value.Unknown().Marked(marks)
	}
	return value.String(strings.Join(parts, ",")).Marked(marks)
}

func (s *scope) keyPart(v value.Value, at diag.Span, help, list string) value.Value {
	switch v.Kind() {
	case value.KindNull, value.KindList, value.KindMap, value.KindResource:
		s.report(diag.Errorf(at, codeBadKey, "%s cannot be the key of an instance", article(v)).Helpf(help, list))
		return s.blind()
	default:
	}
	if v.IsSecret() {
		s.report(diag.Errorf(at, codeBadKey, "a key cannot be secret, since it is shown in plans and stored in names").Helpf(help, list))
		return s.blind()
	}
	if v.Kind() == value.KindUnknown {
		if t := v.Type(); t != nil && !t.Kinds.Any(value.Scalars) {
			s.mistyped(diag.Errorf(at, codeBadKey, "%s cannot be the key of an instance", t.Noun()).Helpf(help, list), !t.Doubtful)
		}
		return v
	}
	return value.String(v.Text()).Marked(v.Marks())
}

func (s *scope) refuseDuplicates(m *members) {
	r := s.node.repetition()
	for i := 1; i < len(m.items) && !m.deferred; i++ {
		if key := m.items[i].key; key == m.items[i-1].key {
			s.report(diag.Errorf(cmp.Or(r.key, r.forEach[0].source).node.At, codeBadKey, "two instances of `%s` have the key %q", s.node.name, key).
				Helpf("remove the repeated item, or write a `key` that tells them apart"))
			return
		}
	}
}
