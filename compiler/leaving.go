package compiler

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// A rule about deleting may be added in the very edit that removes an instance, or cancels its component.
// No run visits what has left the spec, so its rules are evaluated here, as far as they can be without it.

// EvaluateWith starts an evaluation that also has components which are no longer ordered. former has their catalog names,
// with any @V, by the names that they were ordered under. Their params went with the order, and are unknown.
func (p *Program) EvaluateWith(former map[string]string) *Evaluation {
	wider := *p
	wider.nodes, wider.placed = maps.Clone(p.nodes), maps.Clone(p.placed)
	b, e := &binder{Program: &wider, isUsed: map[*node]bool{}}, wider.Evaluate()
	for _, name := range sortedKeys(former) {
		kind, _, _ := strings.Cut(former[name], "@")
		def := cmp.Or(p.catalog.entry(former[name]), p.catalog.definitions[kind])
		if def == nil || def.faulty || p.placed[name] != nil {
			continue
		}
		b.place(&order{name: spec.Name{Text: name}, def: def})
		b.declare(b.placed[name])
		for _, param := range def.names[addr.Param] {
			e.Set(b.placed[name].address(addr.Param, param), value.Unknown())
		}
	}
	return e
}

// Deletion is what the spec says about deleting the objects of an instance or a component.
type Deletion struct {
	Serial, Early bool
	// Wait is the beforeDelete, or nil. Its Until is unknown if any part of it cannot be evaluated.
	Wait *Pause
}

// Deletion evaluates those rules, whether or not the spec still has the instance.
func (e *Evaluation) Deletion(owner addr.Address) (d Deletion) {
	e.mu.Lock()
	defer e.mu.Unlock()
	n := e.declared(owner)
	switch {
	case n == nil:
	case n.resource != nil:
		s := e.scope(n)
		d.Serial, _ = s.serial()
		d.Early = s.isSet(n.resource.deleteEarly, "`deleteEarly`")
		if w := n.resource.wait; w != nil && w.beforeDelete != nil {
			d.Wait = e.agreedPause(n, w.beforeDelete, e.itemsAt(n, owner))
		}
	case owner.Kind == addr.Whole && n.frame.wait != nil && n.frame.wait.beforeDelete != nil:
		d.Wait = e.agreedPause(n, n.frame.wait.beforeDelete, []value.Value{n.frame.each})
	}
	return d
}

// agreedPause is the pause that each of the items gives, less those for which it is a mistake.
// A condition that is run with a guess might pass for the wrong object, so where they differ it is unknown.
func (e *Evaluation) agreedPause(n *node, written *pauseSources, items []value.Value) (pause *Pause) {
	var sound []*Pause
	for _, each := range items {
		s := e.scope(n)
		s.each = each
		if pause = s.pause(written); !s.failed() && s.blinded == 0 {
			sound = append(sound, pause)
		}
	}
	if len(sound) > 0 && sound[0].Value().Equal(sound[len(sound)-1].Value()) {
		return sound[0]
	}
	pause.Until = value.Unknown()
	return pause
}

// itemsAt gives what each may be for an instance: its item if the lists still have it, or else what its key says of that.
func (e *Evaluation) itemsAt(n *node, instance addr.Address) []value.Value {
	if n.repetition().forEach == nil || !instance.Keyed {
		return []value.Value{value.Unknown()}
	}
	listed := e.cell(e.withoutWhen(n)).members.items
	if i, found := slices.BinarySearchFunc(listed, instance.Key, func(it item, key string) int { return strings.Compare(it.key, key) }); found && !listed[i].standIn {
		return []value.Value{listed[i].each}
	}
	return e.itemsFromKey(n, instance)
}

// itemsFromKey gives what each may be, going by an instance's key alone.
func (e *Evaluation) itemsFromKey(n *node, instance addr.Address) []value.Value {
	paths, parts := e.scope(n).keyPaths(), []string{instance.Key}
	if len(paths) > 1 {
		parts = strings.Split(instance.Key, ",")
	}
	if len(paths) != len(parts) {
		return []value.Value{value.Unknown()}
	}
	// A key is text, and does not say whether it was made from "1" or from 1.
	asText, asScalar := value.Map(nil).Opened(), value.Map(nil).Opened()
	for i, path := range paths {
		asText, asScalar = withOnly(asText, path, value.String(parts[i])), withOnly(asScalar, path, scalarOf(parts[i]))
	}
	return []value.Value{asText, asScalar}
}

// withoutWhen is a copy of the node of a resource or an include that has an instance for every item of its lists.
func (e *Evaluation) withoutWhen(n *node) *node {
	if e.unfiltered[n] == nil {
		copied := *n
		if n.resource != nil {
			copied.resource = new(*n.resource)
		} else {
			copied.include = new(*n.include)
		}
		r := copied.repetition()
		r.when, r.filters = nil, false
		e.unfiltered[n] = &copied
	}
	return e.unfiltered[n]
}

var plainKey = regexp.MustCompile(`^\$\{\s*each\.(\w+(?:\.\w+)*)\s*}$`)

// keyPaths are the parts of each that a key is joined from. There are none where it is computed in any other way.
func (s *scope) keyPaths() (paths [][]string) {
	r := s.node.repetition()
	if r.key != nil {
		if match := plainKey.FindStringSubmatch(r.key.node.Value.Text()); match != nil {
			return [][]string{strings.Split(match[1], ".")}
		}
		return nil
	}
	for _, list := range r.forEach {
		switch s.eval(list.source).Kind() {
		case value.KindList:
			paths = append(paths, []string{list.Text})
		case value.KindMap:
			paths = append(paths, []string{list.Text, "key"})
		default:
			return nil
		}
	}
	return paths
}

// withOnly puts a part at a path, in maps whose other keys are unknown.
func withOnly(v value.Value, path []string, part value.Value) value.Value {
	if len(path) > 1 {
		part = withOnly(value.Map(nil), path[1:], part)
	}
	return v.With(value.Path{}.Child(path[0]), part).Opened()
}

func scalarOf(text string) value.Value {
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value.Int(i).Spelled(text)
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") {
		return value.Number(f).Spelled(text)
	}
	if text == "true" || text == "false" {
		return value.Bool(text == "true")
	}
	return value.String(text)
}
