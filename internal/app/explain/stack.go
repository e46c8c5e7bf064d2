package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// stack is a Program with what can be told of it before anything runs.
type stack struct {
	*compiler.Program
	evaluation *compiler.Evaluation
	components map[string]*compiler.Component
	expansions map[addr.Address]compiler.Expansion
	pauses     map[addr.Address]waits
}

func newStack(p *compiler.Program) *stack {
	s := &stack{
		Program: p, evaluation: p.Evaluate(), components: map[string]*compiler.Component{},
		expansions: map[addr.Address]compiler.Expansion{}, pauses: map[addr.Address]waits{},
	}
	for _, c := range p.Components {
		s.components[c.Name] = c
	}
	return s
}

// resource is the one that a node, an instance, a late update or a barrier belongs to. It may be nil.
func (s *stack) resource(a addr.Address) *compiler.Resource {
	if a.Kind != addr.Resource && a.Kind != addr.Late && a.Kind != addr.Barrier {
		return nil
	}
	return s.Resources[a.Node().As(addr.Resource)]
}

func (s *stack) absent(a addr.Address) bool {
	r, l := s.resource(a), s.Lookups[a]
	_, present := s.Wholes[a]
	return r != nil && r.Absent || l != nil && l.Absent || a.Kind == addr.Whole && !present
}

// component is the one, ordered or included, whose file declares a node. It is nil for the platform's.
func (s *stack) component(a addr.Address) *compiler.Component {
	if a.IsIncluded() {
		return s.Included[a.Home()]
	}
	return s.components[a.Component]
}

// expand counts a resource that cannot be evaluated yet as deferred.
func (s *stack) expand(r *compiler.Resource) compiler.Expansion {
	x, ok := s.expansions[r.Address]
	if !ok {
		var err error
		if x, err = s.evaluation.Expand(r.Address); err != nil {
			x = compiler.Expansion{Deferred: true}
		}
		s.expansions[r.Address] = x
	}
	return x
}

// configured is false for the provider that a package gets when none is declared.
func (s *stack) configured(provider addr.Address) bool {
	config, err := s.evaluation.Config(provider)
	pkg := s.Providers[provider].Package
	return err != nil || config.Len() > 0 || pkg.Version != "" || pkg.Terraform != "" || pkg.Plugin != nil || len(s.Graph.In(provider)) > 0
}

// waits describes the pauses of a resource or a component. A text is empty where there is none.
type waits struct {
	beforeCreate, afterCreate, beforeDelete string
	// deferred means that it has some, which show only with its instances.
	deferred bool
}

func (s *stack) waits(a addr.Address) waits {
	r := s.resource(a)
	owner := a.Home()
	if a.Kind == addr.Whole || a.Kind == addr.Entry {
		owner = a.As(addr.Whole)
	} else if r != nil {
		owner = r.Address
	}
	w, ok := s.pauses[owner]
	if ok {
		return w
	}
	var all []compiler.Waits
	switch {
	case r != nil && r.HasWait:
		x := s.expand(r)
		w.deferred = x.Deferred
		for _, instance := range x.Instances {
			all = append(all, instance.Waits)
		}
	case r == nil && s.Wholes[owner]:
		own, err := s.evaluation.WaitsOf(owner)
		w.deferred, all = err != nil, append(all, own)
	}
	w.beforeCreate = describePauses("beforeCreate", all, func(w compiler.Waits) *compiler.Pause { return w.BeforeCreate })
	w.afterCreate = describePauses("afterCreate", all, func(w compiler.Waits) *compiler.Pause { return w.AfterCreate })
	w.beforeDelete = describePauses("beforeDelete", all, func(w compiler.Waits) *compiler.Pause { return w.BeforeDelete })
	s.pauses[owner] = w
	return w
}

func (w waits) unknown() string {
	return when(w.deferred, "a wait that is not known yet")
}

// describePauses gives the longest, since the instances of a resource may differ.
func describePauses(moment string, all []compiler.Waits, pick func(compiler.Waits) *compiler.Pause) string {
	var pauses []*compiler.Pause
	for _, w := range all {
		if p := pick(w); p != nil {
			pauses = append(pauses, p)
		}
	}
	if len(pauses) == 0 {
		return ""
	}
	byDelay := func(x, y *compiler.Pause) int { return cmp.Compare(x.Delay, y.Delay) }
	p := slices.MaxFunc(pauses, byDelay)
	words := []string{moment, when(slices.MinFunc(pauses, byDelay).Delay < p.Delay, "up to"), when(p.Delay > 0, plan.Duration(p.Delay))}
	if !p.Until.IsNull() {
		// The command and the URL stay out, as they may hold secrets.
		condition := cmp.Or(when(p.Until.Get("http").IsNull(), "until its command succeeds"), "until its URL answers")
		words = append(words, when(p.Delay > 0, "then"), condition, "(at most "+plan.Duration(p.Timeout)+")")
	}
	return join(" ", words...)
}

// trigger is a resource whose steps put another in a different state.
type trigger struct {
	resource addr.Address
	verb     string
	rule     compiler.During
}

func triggers(r *compiler.Resource) []trigger {
	var all []trigger
	for _, rule := range r.During {
		for i, resources := range [][]addr.Address{rule.Create, rule.Update, rule.Delete} {
			for _, resource := range resources {
				all = append(all, trigger{resource, []string{"created", "updated", "deleted"}[i], rule})
			}
		}
	}
	return all
}

// holds names only the paths: what they are set to may be secret.
func (t trigger) holds() string {
	var paths []string
	for _, set := range t.rule.Set {
		paths = append(paths, set.Path.String())
	}
	return "changes " + strings.Join(paths, " and ") + " while " + t.resource.String() + " is " + t.verb
}

func latePaths(r *compiler.Resource) string {
	var paths []string
	for _, path := range r.Late {
		paths = append(paths, path.String())
	}
	return strings.Join(paths, " and ")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// join leaves out what is empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
