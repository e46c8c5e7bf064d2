package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
)

// Scope says in which stacks something happens.
type Scope struct {
	Stacks []string
	// Legend explains the placeholders, where the stacks differ in nothing but their own names.
	Legend string
	// all has the names of every stack in the plan.
	all []string
}

// Several reports whether more than one stack shares it.
func (s Scope) Several() bool { return len(s.Stacks) > 1 }

// Same reads "same change in 187 stacks".
func (s Scope) Same(noun string) string {
	return fmt.Sprintf("same %s in %d stacks", noun, len(s.Stacks))
}

// Where names the stacks, or those left out if that is shorter. It names at most limit.
func (s Scope) Where(limit int, markup func(string) string) string {
	others := len(s.all) - len(s.Stacks)
	switch {
	case len(s.Stacks) <= 4 || others > limit || others >= len(s.Stacks):
		return List(s.Stacks, limit, markup)
	case others == 0:
		return "every stack of this plan"
	}
	in := map[string]bool{}
	for _, name := range s.Stacks {
		in[name] = true
	}
	return "every stack of this plan but " + List(slices.DeleteFunc(slices.Clone(s.all), func(name string) bool { return in[name] }), limit, markup)
}

type fleet struct {
	stacks []*plan.Stack
	names  []string
	shared *Section
	own    []*Section
}

func newFleet(stacks []*plan.Stack) *fleet {
	f := &fleet{stacks: stacks, shared: &Section{}}
	for _, stack := range stacks {
		f.names = append(f.names, visible.Text(stack.Stack))
		f.own = append(f.own, &Section{})
	}
	return f
}

// A member is one item of one stack's plan, such as a component's changes. A class is the members that read the same
// once a disguise has replaced their stacks' own names: "ann-db" in ann/dev and "bob-db" in bob/dev are both "‹user›-db".
type (
	member[T any] struct {
		stack, index int
		value        T
		taken        bool
	}
	class[T any] struct {
		disguise disguise
		members  []*member[T]
	}
)

// share sorts one kind of item into the report's sections. pick gives a stack's items, and rename disguises one.
// place is called once for each item that several stacks share, with the shared section, and once for each other.
func share[T any](f *fleet, pick func(*plan.Stack) []T, rename func(T, renamer) T, place func(*Section, Scope, T)) {
	var members []*member[T]
	for i, stack := range f.stacks {
		for _, value := range pick(stack) {
			members = append(members, &member[T]{stack: i, index: len(members), value: value})
		}
	}
	var classes []*class[T]
	if len(f.stacks) > 1 {
		classes = classify(f, members, rename)
	}
	// The largest class goes first. Among equals that is the one with the least disguise, then the earliest.
	slices.SortStableFunc(classes, func(a, b *class[T]) int { return cmp.Compare(a.disguise, b.disguise) })
	var shared []class[T]
	for {
		for _, c := range classes {
			c.members = slices.DeleteFunc(c.members, func(m *member[T]) bool { return m.taken })
		}
		if classes = slices.DeleteFunc(classes, func(c *class[T]) bool { return len(c.members) < 2 }); len(classes) == 0 {
			break
		}
		best := slices.MaxFunc(classes, func(a, b *class[T]) int { return len(a.members) - len(b.members) })
		for _, m := range best.members {
			m.taken = true
		}
		shared = append(shared, class[T]{best.disguise, slices.Clone(best.members)})
	}
	// What most stacks share is shown first. Ties stay as they are in the plans.
	slices.SortStableFunc(shared, func(a, b class[T]) int {
		return cmp.Or(len(b.members)-len(a.members), a.members[0].index-b.members[0].index)
	})
	for _, best := range shared {
		scope := Scope{Legend: legends[best.disguise], all: f.names}
		for _, m := range best.members {
			scope.Stacks = append(scope.Stacks, f.names[m.stack])
		}
		first := best.members[0]
		place(f.shared, scope, rename(first.value, best.disguise.of(f.stacks[first.stack].Stack)))
	}
	for _, m := range members {
		if !m.taken {
			place(f.own[m.stack], Scope{Stacks: f.names[m.stack : m.stack+1], all: f.names}, m.value)
		}
	}
}

func classify[T any](f *fleet, members []*member[T], rename func(T, renamer) T) []*class[T] {
	type key struct {
		disguise disguise
		sum      [sha256.Size]byte
	}
	var classes []*class[T]
	byKey := map[key]*class[T]{}
	for _, m := range members {
		for d := range disguises {
			data, err := json.Marshal(rename(m.value, d.of(f.stacks[m.stack].Stack)))
			if err != nil {
				break // what cannot be compared is shown for its own stack
			}
			k := key{d, sha256.Sum256(data)}
			c := byKey[k]
			if c == nil {
				c = &class[T]{disguise: d}
				byKey[k], classes = c, append(classes, c)
			}
			if n := len(c.members); n == 0 || c.members[n-1].stack != m.stack {
				c.members = append(c.members, m)
			}
			// Text that holds a placeholder of its own could not be told from a disguised name.
			if d == 0 && (strings.Contains(string(data), userMark) || strings.Contains(string(data), stageMark)) {
				break
			}
		}
	}
	return classes
}
