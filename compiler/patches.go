package compiler

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// patch is a compiled patch.
type patch struct {
	*spec.Patch
	onPlatform bool
	match, set []setting
	options    optionSources
}

func (k *unit) patches(written []*spec.Patch, where site, onPlatform bool) []*patch {
	var out []*patch
	for _, w := range written {
		p := &patch{Patch: w, onPlatform: onPlatform}
		var scripts []string
		if p.matchesType(shape.CommandToken) {
			scripts = commandScripts
		}
		p.match, p.set = k.settings(w.MatchProperties, where, scripts), k.settings(w.Set, where, scripts)
		p.options = optionSources{
			protect: k.compile(w.Protect, where), retainOnDelete: k.compile(w.RetainOnDelete, where), timeouts: k.timeouts(w.Timeouts, where),
			deleteBeforeReplace: k.compile(w.DeleteBeforeReplace, where),
			ignoreChanges:       w.IgnoreChanges, replaceOnChanges: w.ReplaceOnChanges,
		}
		out, k.def.allPatches = append(out, p), append(k.def.allPatches, p)
	}
	return out
}

// wildcard matches text against a pattern in which * is any run of characters.
func wildcard(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(text, parts[0])
	if !ok || len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

func (p *patch) matchesType(token string) bool {
	pattern, short := p.MatchType.Text, shape.ShortToken(token)
	return pattern == "" || shape.SameToken(pattern, token) ||
		wildcard(pattern, token) || wildcard(pattern, short) || wildcard(pattern, shape.FullToken(short))
}

// soundsSecret stands in for a schema where a patch reaches children whose types are not known yet.
var soundsSecret = regexp.MustCompile(`(?i)secret|passw|token|credential|key\b|connection`)

func (p *patch) print(to *printer, rule secrecy, toChildren bool) {
	to.text("patch", p.MatchType.Text)
	for _, settings := range [][]setting{p.match, p.set} {
		to.text("settings")
		for _, s := range settings {
			rule := rule
			rule.all = toChildren && soundsSecret.MatchString(p.MatchType.Text+" "+s.path.String())
			to.settings([]setting{s}, rule)
		}
	}
	p.options.print(to)
}

// patch applies the options of the patches that match, and gives their edits in order.
// Patches match what was written, not what other patches made of it. unsure means that a match rests on an unknown.
func (s *scope) patch(token string, inputs *shape.Type, properties value.Value, options *Options) (edits []edit, unsure bool) {
	for _, p := range s.node.signature.patches {
		within := *s
		if p.onPlatform {
			within.in = s.e.program.platform
		}
		matches := value.Bool(false)
		if p.matchesType(token) {
			s.tentatively(func() { matches = within.matches(p, properties) })
		}
		forChildren := s.e.checking && s.node.signature.packaged
		switch {
		case matches.AsBool():
			within.setOptions(p.options, options)
			edits = append(edits, within.edits(p.set)...)
		case isFalse(matches) && !forChildren:
			continue
		case s.e.checking:
			s.tentatively(func() {
				within.edits(p.match)
				within.edits(p.set)
				within.setOptions(p.options, &Options{})
			})
		}
		if matches.Kind() == value.KindUnknown {
			edits, unsure = append(edits, p.possibleEdits(inputs, matches)...), true
		}
		s.e.matched[p] = true
	}
	return edits, unsure
}

// possibleEdits are for a patch whose match rests on an unknown: what it would set becomes unknown.
// A property that the type lacks is no mistake until the patch is sure to match.
func (p *patch) possibleEdits(inputs *shape.Type, unknown value.Value) (edits []edit) {
	for _, set := range p.set {
		_, problems := inputs.Conform(value.Map(nil).With(set.path, unknown))
		if !slices.ContainsFunc(problems, func(problem shape.Problem) bool { return problem.Kind != shape.MissingField }) {
			edits = append(edits, edit{set, unknown})
		}
	}
	return edits
}

// matches is a boolean, or unknown.
func (s *scope) matches(p *patch, properties value.Value) value.Value {
	result := value.Bool(true)
	for _, m := range p.match {
		want := s.eval(m.source)
		got, _ := properties.At(m.path)
		var same bool
		switch {
		case !want.Known() || !got.Known():
			sources := result.Marks().Union(want.AllMarks()).Union(got.AllMarks()).Sources
			result = value.Unknown().Marked(value.Marks{Sources: sources})
			continue
		case want.IsNull() || got.IsNull() || !isScalar(want) || !isScalar(got):
			same = want.Equal(got)
		case m.source.Constant():
			same = want.Equal(got) || wildcard(want.Text(), got.Text())
		default: // a * in a value is only a character
			same = want.Equal(got) || want.Text() == got.Text()
		}
		if !same {
			return value.Bool(false)
		}
	}
	return result
}

func isScalar(v value.Value) bool {
	return v.Kind() != value.KindList && v.Kind() != value.KindMap && v.Kind() != value.KindResource
}

// PatchChild applies the patches that reach a child of an instance of a package's component.
func (e *Evaluation) PatchChild(packaged addr.Address, childType string, properties value.Value) (value.Value, Options, error) {
	var options Options
	patched, err := within(e, packaged, addr.Resource, func(s *scope) value.Value {
		if !s.enter(packaged) {
			return properties
		}
		inputs := e.program.inputsOf(childType)
		edits, _ := s.patch(childType, inputs, properties, &options)
		for i := range edits {
			edits[i].value = s.conformPart(inputs, edits[i])
		}
		return edited(properties, edits)
	})
	return patched, options, err
}

// inputsOf is the type of a child's properties, if the schema of one of the stack's providers describes it.
func (p *Program) inputsOf(token string) *shape.Type {
	for _, address := range slices.SortedFunc(maps.Keys(p.Providers), addr.Compare) {
		if provider := p.nodes[address].provider; strings.HasPrefix(token, provider.pkg.Name+":") {
			schema, _ := provider.schema.load()
			if described, ok := schema.Resource(token); ok {
				return described.Inputs
			}
		}
	}
	return nil
}

// wantPatchedTypes asks for the types that patches name, which may be those of children.
// A Terraform provider has no components, and refuses a type that it does not have.
func (c *Catalog) wantPatchedTypes(d *definition) {
	for _, p := range d.allPatches {
		token := p.MatchType.Text
		for pkg, schema := range c.schemas {
			if len(p.set) > 0 && pkg.Terraform == "" && strings.HasPrefix(token, pkg.Name+":") && !strings.Contains(token, "*") {
				schema.tokens[token] = true
			}
		}
	}
}

func unmatched(p *patch, where string) diag.Diagnostic {
	return warning(diag.Errorf(p.At, codeUnmatchedPatch, "this patch matches nothing in %s", where)).
		Helpf("compare `match` with the types and properties that the plan shows, or remove the patch")
}

// checkPatches warns of a component's patch that is sure to match nothing.
func checkPatches(b *binder) {
	for p := range b.evaluation.matched {
		if _, excused := b.matches[p]; !excused {
			b.matches[p] = p.options.alsoProtect == nil // Nobody has written that one as a patch.
		}
	}
	for _, n := range b.used {
		// Without a schema nobody knows whether it has children.
		if n.address.Kind == addr.Resource && !n.signature.checked {
			for _, p := range n.patches() {
				b.matches[p] = false
			}
		}
	}
	for _, component := range slices.Concat(b.ordered, b.included) {
		for _, p := range component.def.allPatches {
			if _, may := b.matches[p]; !may && !component.def.faulty {
				b.problems.Add(unmatched(p, b.Stack.String()))
			}
		}
	}
}

// UnmatchedPatches warns, after a run, of the patches of components and resources that met nothing.
// It does not repeat what Bind warned of. The platform's are for Catalog.UnmatchedPatches.
func (e *Evaluation) UnmatchedPatches() diag.List {
	e.mu.Lock()
	defer e.mu.Unlock()
	var warnings diag.List
	for p, undecided := range e.program.matches {
		if undecided && !p.onPlatform && !e.matched[p] {
			warnings.Add(unmatched(p, e.program.Stack.String()))
		}
	}
	return e.program.catalog.Conceal(warnings.Distinct())
}

// MatchedPatches are the places of the platform's patches that may match in this stack.
func (p *Program) MatchedPatches() []diag.Span {
	return p.catalog.platformPatches(func(patch *patch) bool { _, may := p.matches[patch]; return may })
}

// MatchedPatches is Program.MatchedPatches, less those that the run has shown to match nothing.
func (e *Evaluation) MatchedPatches() []diag.Span {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.program.catalog.platformPatches(func(p *patch) bool {
		undecided, may := e.program.matches[p]
		return e.matched[p] || may && !undecided
	})
}

func (c *Catalog) platformPatches(keep func(*patch) bool) []diag.Span {
	var places []diag.Span
	for _, p := range c.platform.patches {
		if keep(p) {
			places = append(places, p.At)
		}
	}
	return places
}

// UnmatchedPatches warns of the platform's patches that are not among the MatchedPatches of all its stacks.
func (c *Catalog) UnmatchedPatches(matched []diag.Span) diag.List {
	var warnings diag.List
	for _, p := range c.platform.patches {
		if !slices.Contains(matched, p.At) {
			warnings.Add(unmatched(p, "any stack"))
		}
	}
	return c.Conceal(warnings)
}
