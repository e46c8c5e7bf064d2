package compiler

import (
	"slices"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

func (c *Catalog) group(name string) *spec.Group {
	if i := slices.IndexFunc(c.spec.Groups, func(g *spec.Group) bool { return g.Name.Text == name }); i >= 0 {
		return c.spec.Groups[i]
	}
	return nil
}

func (c *Catalog) unknownGroup(name string, at diag.Span) diag.Diagnostic {
	var names []string
	for _, g := range c.spec.Groups {
		names = append(names, g.Name.Text)
	}
	return diag.Errorf(at, codeUnknownName, "there is no group `%s`", name).Helpf("%s", suggest(name, names, "add it under `groups` in platform.yaml"))
}

func matchesAny(patterns []spec.Name, user string) bool {
	return slices.ContainsFunc(patterns, func(pattern spec.Name) bool { return wildcard(pattern.Text, user) })
}

func (c *Catalog) userNames() (names []string) {
	for _, u := range c.spec.Users {
		names = append(names, u.Name.Text)
	}
	return names
}

// checkGroups warns of a misspelt member, who would be left out in silence. One who has no file yet is no mistake.
func (k *unit) checkGroups() {
	users := k.catalog.userNames()
	for _, g := range k.catalog.spec.Groups {
		for _, member := range g.Users {
			if slices.ContainsFunc(users, func(user string) bool { return wildcard(member.Text, user) }) {
				continue
			}
			if meant, ok := diag.Closest(member.Text, users); ok && !matchesAny(g.Users, meant) {
				k.problems.Add(warning(diag.Errorf(member.At, codeUnknownName, "`%s` matches no user", member.Text)).Helpf("did you mean `%s`?", meant))
			}
		}
	}
}

// InGroup implements expr.Scope.
func (s *scope) InGroup(name string) (value.Value, error) {
	p := s.e.program
	g := p.catalog.group(name)
	switch {
	case g == nil && !p.catalog.spec.Broken:
		return value.Null(), p.catalog.unknownGroup(name, diag.Span{})
	case g == nil || s.e.rehearsal:
		return s.blind(), nil
	}
	member := value.Bool(matchesAny(g.Users, p.Stack.User))
	s.readInput(inputKey{role: roleGroup, name: name}, member)
	return member, nil
}
