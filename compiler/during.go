package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// during is a compiled rule of `during`.
type during struct {
	*spec.During
	set []setting
}

func (k *unit) checkDuring(r *resource, rule *spec.During) {
	for _, name := range slices.Concat(rule.Create, rule.Update, rule.Delete) {
		if name.Text == r.Name.Text {
			k.problems.Add(diag.Errorf(name.At, codeBadValue, "`%s` cannot be held during its own steps", name.Text).
				Helpf("name the other resources whose steps need it in this state"))
		} else if head, _, _ := strings.Cut(name.Text, "/"); k.def.included[head] == nil {
			k.checkOwn("resources", name.Text, name.At)
		}
	}
}

// DuringOf gives the rules of one instance.
func (r *Resource) DuringOf(instance addr.Address) []During {
	if r.DuringByKey == nil {
		return r.During
	}
	return r.DuringByKey[instance.Key]
}

// describeDurings evaluates the rules as far as they are the same for every instance.
func (s *scope) describeDurings(described *Resource) {
	s.each = value.Unknown()
	described.During = s.durings(func(e edit) bool { return e.value.Known() || e.source.reads("each") })
	for _, rule := range s.node.resource.during {
		if slices.ContainsFunc(rule.set, func(set setting) bool { return set.source.reads("each") }) {
			described.DuringByKey = map[string][]During{}
		}
	}
	s.warnOfNesting(described.During)
}

// duringsOf evaluates the rules of the instance that each stands for. A holder is held before anything else
// has run, so by then its key must say which values are its own.
func (s *scope) duringsOf(it item) []During {
	return s.durings(func(e edit) bool { return e.value.Known() && (!it.standIn || !e.source.reads("each")) })
}

func (s *scope) durings(knownEnough func(edit) bool) (rules []During) {
	addresses := func(names []spec.Name) []addr.Address {
		var out []addr.Address
		for _, name := range names {
			out = append(out, s.resourcesAt(s.in, name)...)
		}
		slices.SortFunc(out, addr.Compare)
		return slices.Compact(out)
	}
	for _, rule := range s.node.resource.during {
		d := During{At: rule.At, Create: addresses(rule.Create), Update: addresses(rule.Update), Delete: addresses(rule.Delete)}
		for _, e := range s.edits(rule.set) {
			if !knownEnough(e) {
				s.mustBeKnown(e.source, "what `during` sets")
			}
			d.Set = append(d.Set, Assignment{Path: e.path, Value: s.conformPart(s.node.signature.inputs, e)})
		}
		rules = append(rules, d)
	}
	return rules
}

// warnOfNesting points at rules that cannot hold at once, where their paths do not give that away. It is no error,
// since no apply may ever set off both.
func (s *scope) warnOfNesting(rules []During) {
	for i, first := range rules {
		for _, second := range rules[i+1:] {
			if outer, inner := Conflict(first.Set, second.Set); len(outer) < len(inner) {
				s.report(warning(diag.Errorf(second.At, codeBadValue, "two `during` rules give %s different values, one by setting all of %s", inner, outer)).
					Notef(first.At, "this is the other rule").
					Helpf("an apply that sets off both is refused; set just the paths that each needs, or give them the same value"))
			}
		}
	}
}

// Conflict finds two paths at which the assignments of two rules cannot both hold, or nil. inner is outer, or lies within it:
//
//	env: {STATE: off}    env.STATE: paused    conflict
//	env: null            env.MODE: safe       conflict
//	env: {STATE: off}    env.MODE: safe       none: the map gains a key
func Conflict(first, second []Assignment) (outer, inner value.Path) {
	for _, pair := range [][2][]Assignment{{first, second}, {second, first}} {
		for _, a := range pair[0] {
			for _, b := range pair[1] {
				if hasPrefix(b.Path, a.Path) && !admits(laid(pair[0], a.Path), b.Path[len(a.Path):], laid(pair[1], b.Path)) {
					return a.Path, b.Path
				}
			}
		}
	}
	return nil, nil
}

// laid is what a rule puts at a path that it names. It may name a path within that one too.
func laid(set []Assignment, path value.Path) value.Value {
	whole := value.Map(nil)
	for _, a := range set {
		whole = whole.With(a.Path, a.Value)
	}
	part, _ := whole.At(path)
	return part
}

// admits reports whether part can be put at the path within whole, and leave all that whole says as it is.
func admits(whole value.Value, path value.Path, part value.Value) bool {
	for ; len(path) > 0 && whole.Kind() != value.KindUnknown; path = path[1:] {
		next, found := whole.At(path[:1])
		if !found {
			return part.IsNull() || whole.Kind() == value.KindMap && !path[0].IsIndex
		}
		whole = next
	}
	return !whole.Known() || !part.Known() || whole.Equal(part)
}
