package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/spec"
)

// Whether one component is ordered matters to another only if one mentions the other, perhaps through a third.
// So the catalog falls into circles, and orders are combined only within each.

// menu is what a user can order.
type menu struct {
	*Catalog
	// kinds has the component behind each name. Besides the catalog's own, those are the names of further instances.
	kinds map[string]string
	// choices are the names that a user's file can add to a stack.
	choices map[string]bool
}

func (c *Catalog) newMenu() *menu {
	m := &menu{Catalog: c, kinds: map[string]string{}, choices: map[string]bool{}}
	for _, d := range c.entries {
		kind := d.Name.Text
		m.kinds[kind], m.choices[kind] = kind, m.choices[kind] || d.AllowedUsers == nil || len(d.AllowedUsers) > 0
	}
	name := func(o *spec.Order) bool {
		fresh := m.kinds[o.Name.Text] == "" && c.definitions[o.Component.Text] != nil
		if fresh {
			m.kinds[o.Name.Text] = o.Component.Text
		}
		return fresh
	}
	mentioned := map[string]bool{}
	for _, d := range append(slices.Clip(c.entries), c.platform) {
		for _, o := range d.orders {
			name(&spec.Order{Name: o.name, Component: o.kind})
		}
		names, _ := d.mentions(nil)
		for _, text := range names {
			mentioned[text] = true
		}
	}
	// An instance that a user has named counts only if the catalog reads it by that name.
	for _, u := range c.spec.Users {
		orders := slices.Clone(u.Orders)
		for _, s := range u.Stages {
			orders = append(orders, s.Orders...)
		}
		for _, o := range orders {
			if mentioned[o.Name.Text] && name(o) {
				m.choices[o.Name.Text] = m.choices[o.Component.Text]
			}
		}
	}
	for _, o := range c.platform.orders {
		m.choices[o.name.Text] = m.choices[o.name.Text] && o.when != nil
	}
	return m
}

// mentions are the names of the components that the file reads, asks for, follows, requires or orders.
// all means that it computes such a name. With counts, only the expressions at some sites are looked at.
func (d *definition) mentions(counts func(site) bool) (names []string, all bool) {
	names = texts(d.Requires)
	for _, u := range d.uses {
		if counts != nil && !counts(u.site) {
			continue
		}
		for _, ref := range u.source.AllRefs() {
			if ref.Path[0] == "components" {
				names, all = append(names, ref.Path[1:min(2, len(ref.Path))]...), all || len(ref.Path) == 1
			}
		}
		for _, call := range u.source.Calls() {
			if role(call.Name) == roleOrdered {
				names, all = append(names, call.Arg), all || !call.Literal
			}
		}
	}
	follows := slices.Clone(d.dependsOn)
	for _, r := range d.resources {
		follows = append(follows, r.dependsOn...)
	}
	for _, l := range d.lookups {
		follows = append(follows, l.dependsOn...)
	}
	for _, in := range d.includes {
		follows = append(follows, in.dependsOn...)
	}
	for _, o := range d.outputs {
		follows = append(follows, o.dependsOn...)
	}
	for _, on := range follows {
		if on.kind == addr.Whole {
			names = append(names, on.name)
		}
	}
	for _, o := range d.orders {
		if counts == nil {
			names = append(names, o.name.Text)
		}
	}
	return names, all
}

// mentionsOf adds what a component mentions through its includes, and through the parts of platform.yaml that reach it.
func (m *menu) mentionsOf(name string) (names []string) {
	add := func(more []string, all bool) {
		if names = append(names, more...); all {
			names = append(names, sortedKeys(m.kinds)...)
		}
	}
	var hasResources, hasProviders, readsVars bool
	for _, version := range m.versionsOf(m.kinds[name]) {
		for _, d := range m.withIncluded(version) {
			add(d.mentions(nil))
			hasResources = hasResources || len(d.resources) > 0
			hasProviders = hasProviders || slices.ContainsFunc(d.resources, func(r *resource) bool { return r.provider != nil }) ||
				slices.ContainsFunc(d.lookups, func(l *lookup) bool { return l.provider != nil })
			readsVars = readsVars || slices.ContainsFunc(d.uses, func(u use) bool { return u.source.reads("vars") })
		}
	}
	imposed := slices.ContainsFunc(m.platform.orders, func(o *order) bool { return o.name.Text == name })
	reaches := map[string]bool{
		inPatch.what: hasResources, inProvider.what: hasProviders, inPlatformOrder.what: imposed, inVar.what: readsVars || hasResources || hasProviders || imposed,
	}
	add(m.platform.mentions(func(where site) bool { return reaches[where.what] }))
	return names
}

// circles sorts the names into groups that mention each other. Each is sorted, and so are they.
func (m *menu) circles() (circles [][]string) {
	linked := map[string][]string{}
	for name := range m.kinds {
		for _, other := range m.mentionsOf(name) {
			if m.kinds[other] != "" {
				linked[name], linked[other] = append(linked[name], other), append(linked[other], name)
			}
		}
	}
	seen := map[string]bool{}
	for _, first := range sortedKeys(m.kinds) {
		var circle []string
		for queue := []string{first}; len(queue) > 0; queue = queue[1:] {
			if name := queue[0]; !seen[name] {
				seen[name], circle, queue = true, append(circle, name), append(queue, linked[name]...)
			}
		}
		if circle != nil {
			circles = append(circles, slices.Sorted(slices.Values(circle)))
		}
	}
	return circles
}

// persona stands for the users whom no `allowedUsers` and no group tells apart.
type persona struct {
	name string
	// real is one of those who have a file, if any has.
	real string
}

const anyUser = "anyone"

func (m *menu) personas() (personas []persona) {
	var lists [][]spec.Name
	for _, d := range m.entries {
		lists = append(lists, d.AllowedUsers)
	}
	for _, g := range m.spec.Groups {
		lists = append(lists, g.Users)
	}
	madeUp := []string{anyUser}
	for _, pattern := range slices.Concat(lists...) {
		madeUp = append(madeUp, strings.ReplaceAll(pattern.Text, "*", "x"))
	}
	index := map[string]int{}
	for _, name := range append(madeUp, m.userNames()...) {
		key := membership(lists, name)
		if _, met := index[key]; !met {
			index[key], personas = len(personas), append(personas, persona{name: name})
		}
		if p := &personas[index[key]]; p.real == "" && m.users[name] != nil {
			p.real = name
		}
	}
	return personas
}

// membership is the same for two users if each list has both or neither.
func membership(lists [][]spec.Name, user string) string {
	key := make([]byte, len(lists))
	for i, list := range lists {
		if matchesAny(list, user) {
			key[i] = 1
		}
	}
	return string(key)
}

// groupsAsked lists the members of each group that these files ask about. The `when` of a version does not count,
// since each version is tried anyway.
func (m *menu) groupsAsked(definitions []*definition) (lists [][]spec.Name) {
	if len(m.spec.Groups) == 0 {
		return nil
	}
	for _, d := range append(slices.Clip(definitions), m.platform) {
		for _, u := range d.uses {
			for _, call := range u.source.Calls() {
				for _, g := range m.spec.Groups {
					if role(call.Name) == roleGroup && u.site.what != inVersions.what && (!call.Literal || call.Arg == g.Name.Text) {
						lists = append(lists, g.Users)
					}
				}
			}
		}
	}
	return lists
}
