package compiler

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
)

// combination is an order that a user might place, with the versions that the stack might get.
type combination struct {
	// names are sorted.
	names []string
	// versions are those that are not the default, sorted by title.
	versions []*definition
}

func (c combination) titles() (titles []string) {
	for _, d := range c.versions {
		titles = append(titles, d.title())
	}
	return titles
}

func (c combination) key() string {
	return strings.Join(c.names, " ") + "|" + strings.Join(c.titles(), " ")
}

func (c combination) with(name string) combination {
	if i, has := slices.BinarySearch(c.names, name); !has {
		c.names = slices.Insert(slices.Clone(c.names), i, name)
	}
	return c
}

func bySize(x, y combination) int {
	return cmp.Or(cmp.Compare(len(x.names), len(y.names)), cmp.Compare(len(x.versions), len(y.versions)))
}

// versionOf is nil if the catalog has no such component.
func (c combination) versionOf(catalog *Catalog, kind string) *definition {
	if i := slices.IndexFunc(c.versions, func(d *definition) bool { return d.Name.Text == kind }); i >= 0 {
		return c.versions[i]
	}
	return catalog.definitions[kind]
}

// contents are the components that a stack with this order has, and the names that it has orders of.
// With possible, they include those that a `when` or `forEach` may leave out.
func (m *menu) contents(c combination, possible bool) (definitions []*definition, ordered []string) {
	add := func(kind string) {
		if d := c.versionOf(m.Catalog, kind); d != nil && !slices.Contains(definitions, d) {
			definitions = append(definitions, d)
		}
	}
	addOrders := func(orders []*order) {
		for _, o := range orders {
			if possible || o.when == nil {
				add(o.kind.Text)
				ordered = append(ordered, o.name.Text)
			}
		}
	}
	for _, name := range c.names {
		add(m.kinds[name])
	}
	addOrders(m.platform.orders)
	for i := 0; i < len(definitions); i++ {
		addOrders(definitions[i].orders)
		for _, in := range definitions[i].includes {
			if possible || !in.conditional() {
				add(in.Component.Text)
			}
		}
	}
	return definitions, append(ordered, c.names...)
}

// completed adds what the components require, as far as that is plain without a stack. Binding tells the rest.
func (m *menu) completed(c combination) combination {
	for size := -1; size != len(c.names); {
		size = len(c.names)
		sure, _ := m.contents(c, false)
		_, ordered := m.contents(c, true)
		for _, d := range sure {
			for _, name := range d.Requires {
				if m.choices[name.Text] && !slices.Contains(ordered, name.Text) {
					c = c.with(name.Text)
				}
			}
		}
	}
	return c
}

// trimmed leaves out the versions of components that the stack cannot have.
func (m *menu) trimmed(c combination) combination {
	if len(c.versions) > 0 {
		has, _ := m.contents(c, true)
		c.versions = slices.DeleteFunc(slices.Clone(c.versions), func(d *definition) bool { return !slices.Contains(has, d) })
	}
	return c
}

// circle is a group of components that mention each other, as a space of combinations.
type circle struct {
	*menu
	// picks are the names that can be ordered, and versioned the kinds that have several versions. Both are sorted.
	picks, versioned []string
}

func (m *menu) newCircle(names []string) circle {
	g := circle{menu: m}
	for _, name := range names {
		if m.choices[name] {
			g.picks = append(g.picks, name)
		}
		for _, version := range m.versionsOf(m.kinds[name]) {
			for _, d := range m.withIncluded(version) {
				if d.Version != "" {
					g.versioned = append(g.versioned, d.Name.Text)
				}
			}
		}
	}
	g.versioned = slices.Compact(slices.Sorted(slices.Values(g.versioned)))
	return g
}

// combinations gives all of the circle's. If those are more than limit, it gives the smallest and some at random.
func (g circle) combinations(limit int, seed uint64) (found []combination, sampled bool) {
	found, whole := g.smallest(limit)
	if whole {
		return found, false
	}
	found = found[:min(len(found), limit/2)]
	seen := map[string]bool{}
	for _, c := range found {
		seen[c.key()] = true
	}
	random := rand.New(rand.NewPCG(seed, 0))
	// The first has every component. Draws may repeat, so they are bounded too.
	for draws, share := 0, 1.0; len(found) < limit && draws < 4*limit; draws, share = draws+1, random.Float64() {
		var c combination
		for _, kind := range g.versioned {
			if versions := g.versionsOf(kind); draws > 0 {
				c = c.at(versions[random.IntN(len(versions))])
			}
		}
		for _, name := range g.picks {
			if random.Float64() < share {
				c.names = append(c.names, name)
			}
		}
		if c = g.trimmed(g.completed(c)); !seen[c.key()] && !g.isNothing(c) {
			seen[c.key()], found = true, append(found, c)
		}
	}
	return found, true
}

// at adds a version, of a kind that sorts after those that it has.
func (c combination) at(version *definition) combination {
	if version.Version != "" {
		c.versions = append(slices.Clip(c.versions), version)
	}
	return c
}

func (m *menu) isNothing(c combination) bool { return len(c.names) == 0 && len(m.platform.orders) == 0 }

// smallest adds one component at a time, each with what it requires, to the empty order under each choice of versions.
// It stops once it has more than limit, and reports whether it came to the end.
func (g circle) smallest(limit int) (found []combination, whole bool) {
	queue, whole := []combination{{}}, true
	for _, kind := range g.versioned {
		for _, c := range queue {
			for _, version := range g.versionsOf(kind)[1:] {
				// Past the limit, each version still gets its turn alone.
				if whole = whole && len(queue) < limit; whole || len(c.versions) == 0 {
					queue = append(queue, c.at(version))
				}
			}
		}
	}
	queued, given := map[string]bool{}, map[string]bool{}
	starts := queue
	queue = nil
	visit := func(c combination) {
		if c = g.completed(c); queued[c.key()] {
			return
		}
		queued[c.key()], queue = true, append(queue, c)
		if c = g.trimmed(c); !given[c.key()] && !g.isNothing(c) {
			given[c.key()], found = true, append(found, c)
		}
	}
	for _, c := range starts {
		visit(c)
	}
	// Many entries of the queue may differ only in versions that make no difference to them.
	const mostAlike = 16
	for i := 0; i < len(queue); i++ {
		for _, name := range g.picks {
			if !slices.Contains(queue[i].names, name) {
				visit(queue[i].with(name))
			}
		}
		if len(found) > limit || len(queue)/mostAlike > limit {
			return found, false
		}
	}
	return found, whole
}
