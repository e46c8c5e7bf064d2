package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

// A few short files can stand for more than any machine holds, so what includes add to a stack is counted before it is made.
const (
	deepestInclude = 100
	mostIncluded   = 250_000
)

// size counts the nodes of one instance, less what its includes come to.
func (d *definition) size() int {
	const frames = 2
	return frames + len(d.declared) + len(d.providers)
}

// leastSize adds to that the includes without `when` and `forEach`, so that those are refused before any is made.
func (b *binder) leastSize(d *definition) int {
	size, known := b.leastSizes[d]
	if known {
		return size
	}
	if b.leastSizes == nil {
		b.leastSizes = map[*definition]int{}
	}
	size, b.leastSizes[d] = d.size(), 0 // A circle is reported as that.
	for _, in := range d.includes {
		if inner := b.definitionOf(in.Component.Text); inner != nil && !in.conditional() {
			size = min(size+b.leastSize(inner), mostIncluded+1)
		}
	}
	b.leastSizes[d] = size
	return size
}

// admits reports whether the stack may have so many more instances of a definition, at the include of the scope.
func (b *binder) admits(s *scope, d *definition, instances int) bool {
	if instances == 0 {
		return true
	}
	in := s.node.include
	path := []*include{in}
	for p := s.in; p != nil; p = p.outer() {
		if p.def.Name.Text == d.Name.Text {
			slices.Reverse(path)
			if b.faulty = true; !slices.ContainsFunc(path, func(step *include) bool { return b.catalog.reported[start(step.Component.At)] }) {
				s.report(includesItself(path))
			}
			return false
		}
		if p.inclusion != nil {
			path = append(path, p.inclusion.by.include)
		}
	}
	refused := b.flattened > mostIncluded
	if least := b.flattened + instances*b.leastSize(d); least > mostIncluded {
		b.flattened = least
	}
	switch b.flattened += instances * d.size(); {
	case refused: // It has been said once.
	case s.in.depth() >= deepestInclude:
		s.report(diag.Errorf(in.Component.At, codeTooLarge, "%s has includes more than 100 levels deep", s.in.name).
			Helpf("let a component include these side by side"))
	case b.flattened > mostIncluded:
		s.report(diag.Errorf(in.Component.At, codeTooLarge, "%s takes the includes of %s past 250,000 resources and values", s.node.address, b.Stack).
			Helpf("each level multiplies those above it: include fewer, or split the stack"))
	default:
		return true
	}
	return false
}

// includesItself is for a path whose last include names the component that has the first.
func includesItself(path []*include) diag.Diagnostic {
	last := path[len(path)-1].Component
	d := diag.Diagnostic{At: last.At, Code: codeCycle, Help: "move what they share into a component that includes neither"}
	kinds := []string{last.Text}
	for _, in := range path {
		d = d.Notef(in.Component.At, "%s includes %s as `%s`", kinds[len(kinds)-1], in.Component.Text, in.Name.Text)
		kinds = append(kinds, in.Component.Text)
	}
	if d.Message = last.Text + " includes itself: " + strings.Join(kinds, " → "); len(path) == 1 {
		d.Notes, d.Help = nil, "include another component; for several of a thing, use `forEach`"
	}
	return d
}

// rejectSelfInclusion finds the circles in the catalog, whatever any `when` says and whether or not they are ordered.
func (c *Catalog) rejectSelfInclusion() (problems diag.List) {
	// entered has, for each definition on the path, the length that the path had there.
	entered, done := map[*definition]int{}, map[*definition]bool{}
	var path []*include
	var visit func(d *definition)
	visit = func(d *definition) {
		entered[d] = len(path)
		for _, in := range d.includes {
			// A circle through a choice of version shows only in a stack.
			var inner *definition
			if versions := c.versionsOf(in.Component.Text); in.Component.Text == d.Name.Text {
				inner = d
			} else if len(versions) == 1 {
				inner = versions[0]
			}
			path = append(path, in)
			if from, onPath := entered[inner]; onPath {
				problems.Add(includesItself(path[from:]))
				d.faulty = true
			} else if inner != nil && !done[inner] {
				visit(inner)
			}
			path = path[:len(path)-1]
		}
		delete(entered, d)
		done[d] = true
	}
	for _, d := range slices.SortedFunc(slices.Values(c.entries), func(x, y *definition) int { return strings.Compare(x.title(), y.title()) }) {
		if !done[d] {
			visit(d)
		}
	}
	return problems
}

// selfName is what an included component reads as self.name. It is fit for a DNS label, and rests on the address alone.
func (p *placed) selfName() string {
	in := p.inclusion
	name := p.outer().self + "-" + in.by.name
	if in.by.include.forEach != nil {
		name += "-" + in.key
	}
	if addr.IsLabel(name) {
		return name
	}
	return addr.HashedLabel(name, p.address(addr.Whole, "").String())
}

// checkSelfNames refuses two components that would give their objects the same names.
func (b *binder) checkSelfNames() {
	if len(b.included) == 0 {
		return
	}
	taken := map[string]*placed{}
	for _, p := range slices.Concat(b.ordered, b.included) {
		switch first := taken[p.self]; {
		case !p.def.readsSelf:
		case first == nil:
			taken[p.self] = p
		default:
			b.problems.Add(diag.Errorf(p.at, codeDuplicate, "%s and %s both have `%s` as self.name", first.title(), p.title(), p.self).
				Notef(first.at, "%s is here", first.title()).Helpf("give one of them another name"))
		}
	}
}

// title is the name of an ordered component, and the address of the include for any other.
func (p *placed) title() string { return strings.TrimSuffix(p.address(addr.Whole, "").String(), "/") }
