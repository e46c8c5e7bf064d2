package compiler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/words"
	"github.com/platc/platc/spec"
)

// Catalog.definitions has the default version of each component, and that has the others. What needs no stack is a
// mistake only if it fits no version. The rest is found when a stack is bound, against the version that it gets.

// versionRule is a compiled entry of `versions`.
type versionRule struct {
	at   diag.Span
	def  *definition
	when *source
}

// define indexes a component with its versions.
func (c *Catalog) define(component *spec.Component) {
	d := newDefinition(component)
	d.versions = []*definition{d}
	for _, other := range component.Versions {
		d.versions = append(d.versions, newDefinition(other))
	}
	c.definitions[component.Name.Text], c.entries = d, append(c.entries, d.versions...)
}

// versionsOf lists the versions of a component, the default first. It is empty if the catalog has no such component.
func (c *Catalog) versionsOf(kind string) []*definition {
	if d := c.definitions[kind]; d != nil {
		return d.versions
	}
	return nil
}

// entry finds NAME or NAME@V. It is nil if the catalog lacks it.
func (c *Catalog) entry(name string) *definition {
	kind, version, _ := strings.Cut(name, "@")
	for _, d := range c.versionsOf(kind) {
		if d.Version == version {
			return d
		}
	}
	return nil
}

// title is the definition's name in a message: database, or database@2.
func (d *definition) title() string { return words.Versioned(d.Name.Text, d.Version) }

func (k *unit) rollouts() {
	c := k.catalog
	for _, rollout := range c.spec.Rollouts {
		kind := rollout.Component
		if c.definitions[kind.Text] == nil {
			k.problems.Add(c.unknownComponent(kind.Text, kind.At))
			continue
		}
		for i, written := range rollout.Rules {
			rule := versionRule{at: written.Use.At, def: c.entry(words.Versioned(kind.Text, written.Use.Text)), when: k.platformChoice(written.When, inVersions)}
			if rule.def == nil {
				k.problems.Add(c.unknownVersion(kind.Text, written.Use))
				continue
			}
			if i > 0 && rollout.Rules[i-1].When == nil {
				k.problems.Add(warning(diag.Errorf(rule.at, codeBadValue, "no stack gets this far, since the rule before has no `when`")).
					Helpf("the first rule that holds counts, so put that one last"))
			}
			c.rollouts[kind.Text] = append(c.rollouts[kind.Text], rule)
		}
	}
}

func (c *Catalog) unknownVersion(kind string, use spec.Name) diag.Diagnostic {
	var names []string
	for _, d := range c.versionsOf(kind) {
		names = append(names, cmp.Or(d.Version, words.DefaultVersion))
	}
	return diag.Errorf(use.At, codeUnknownComponent, "%s has no version `%s`", kind, use.Text).
		Helpf("use one of %s; or add components/%s@%s.yaml", strings.Join(names, ", "), kind, use.Text)
}

// definitionOf gives the version of a component that this stack gets, or nil if the catalog has no such component.
// A rehearsal has no stack, and gets the default.
func (b *binder) definitionOf(kind string) *definition { return b.versionRule(kind).def }

// versionRule is the first that holds. Where none does, it has the default version and no place.
func (b *binder) versionRule(kind string) versionRule {
	rules, rule := b.catalog.rollouts[kind], versionRule{def: b.catalog.definitions[kind]}
	if b.trial != nil {
		return versionRule{def: b.trial.versionOf(b.catalog, kind)}
	}
	if len(rules) == 0 || b.Stack == (addr.Stack{}) {
		return rule
	}
	choices := b.choices()
	if chosen, ok := choices.versions[kind]; ok {
		return chosen
	}
	if i := slices.IndexFunc(rules, func(r versionRule) bool { return b.holds(r.when, choices.platform) }); i >= 0 {
		rule = rules[i]
	}
	choices.versions[kind] = rule
	return rule
}

// noteVersion says why a stack has the version that a mistake is about, if the component has several.
func (b *binder) noteVersion(d diag.Diagnostic, def *definition) diag.Diagnostic {
	kind := def.Name.Text
	if len(b.catalog.versionsOf(kind)) < 2 {
		return d
	}
	return d.Notef(cmp.Or(b.versionRule(kind).at, def.Name.At), "%s gets %s of %s", b.Stack, words.Version(def.Version), kind)
}
