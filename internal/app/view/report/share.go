package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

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
}

func newFleet(stacks []*plan.Stack) *fleet {
	return &fleet{stacks, mapped(stacks, func(s *plan.Stack) string { return visible.Text(s.Stack) })}
}

// A category is one kind of item in a stack's plan, such as the changes of a component.
type category[T any] struct {
	pick   func(*plan.Stack) []T
	rename func(T, renamer) T
	// gist is the part of an item by which it is compared. Without it, that is the whole item.
	// Items with one gist must also agree on the neighbours that it notes.
	gist func(T, neighbours) T
}

// A member is one item of one stack's plan. A class is the members whose gist reads the same once a disguise has
// replaced their stacks' own names: "ann-db" in ann/dev and "bob-db" in bob/dev are both "‹user›-db".
type (
	member[T any] struct {
		stack, index int
		value        T
		taken        bool
	}
	class[T any] struct {
		disguise disguise
		members  []*member[T]
		scope    Scope
		// values are those of the members, in disguise.
		values []T
		// around has the neighbours of all members.
		around neighbours
	}
)

// share puts each item into one class. The largest come first, and ties stay as they are in the plans.
func share[T any](f *fleet, of category[T]) []class[T] {
	var members []*member[T]
	for i, stack := range f.stacks {
		for _, value := range of.pick(stack) {
			members = append(members, &member[T]{stack: i, index: len(members), value: value})
		}
	}
	var candidates []*class[T]
	if len(f.stacks) > 1 {
		candidates = classify(f, members, of)
	}
	// The largest class takes its members first. Among equals that is the one with the least disguise, then the earliest.
	slices.SortStableFunc(candidates, func(a, b *class[T]) int { return cmp.Compare(a.disguise, b.disguise) })
	var classes []class[T]
	for {
		for _, c := range candidates {
			c.members = slices.DeleteFunc(c.members, func(m *member[T]) bool { return m.taken })
		}
		if candidates = slices.DeleteFunc(candidates, func(c *class[T]) bool { return len(c.members) < 2 }); len(candidates) == 0 {
			break
		}
		best := slices.MaxFunc(candidates, func(a, b *class[T]) int { return len(a.members) - len(b.members) })
		for _, m := range best.members {
			m.taken = true
		}
		classes = append(classes, class[T]{disguise: best.disguise, members: slices.Clone(best.members)})
	}
	for _, m := range members {
		if !m.taken {
			classes = append(classes, class[T]{members: []*member[T]{m}})
		}
	}
	slices.SortStableFunc(classes, func(a, b class[T]) int {
		return cmp.Or(len(b.members)-len(a.members), a.members[0].index-b.members[0].index)
	})
	for i := range classes {
		c := &classes[i]
		c.scope = Scope{Legend: legends[c.disguise], all: f.names}
		for _, m := range c.members {
			c.scope.Stacks = append(c.scope.Stacks, f.names[m.stack])
			c.values = append(c.values, of.rename(m.value, c.disguise.of(f.stacks[m.stack].Stack)))
		}
	}
	return classes
}

// classify gives every class that the members could form, under any disguise.
func classify[T any](f *fleet, members []*member[T], of category[T]) []*class[T] {
	type key struct {
		disguise disguise
		sum      [sha256.Size]byte
	}
	var classes []*class[T]
	byKey := map[key][]*class[T]{}
	for _, m := range members {
		whole, err := json.Marshal(m.value)
		if err != nil {
			continue // what cannot be compared is shown for its own stack
		}
		// Text that holds a placeholder of its own could not be told from a disguised name.
		forged := bytes.Contains(whole, []byte(userMark)) || bytes.Contains(whole, []byte(stageMark))
		for d := disguise(0); d < disguises && (d == 0 || !forged); d++ {
			value, around := of.rename(m.value, d.of(f.stacks[m.stack].Stack)), neighbours{}
			if of.gist != nil {
				value = of.gist(value, around)
			}
			data, _ := json.Marshal(value) // it holds nothing that the whole did not
			k := key{d, sha256.Sum256(data)}
			i := slices.IndexFunc(byKey[k], func(c *class[T]) bool { return around.agree(c.around) })
			if i < 0 {
				c := &class[T]{disguise: d, around: neighbours{}}
				i, byKey[k], classes = len(byKey[k]), append(byKey[k], c), append(classes, c)
			}
			c := byKey[k][i]
			maps.Copy(c.around, around)
			if n := len(c.members); n == 0 || c.members[n-1].stack != m.stack {
				c.members = append(c.members, m)
			}
		}
	}
	return classes
}

// The categories of item that a report shows.
var (
	failures  = category[string]{pick: failureOf, rename: func(text string, rename renamer) string { return rename(text) }}
	drifts    = category[plan.Component]{driftOf, renameComponent, componentGist}
	changed   = category[plan.Component]{changedOf, renameComponent, componentGist}
	outputs   = category[[]plan.Diff]{outputsOf, renameDiffs, outputsGist}
	schedules = category[[]plan.Phase]{pick: scheduleOf, rename: renamePhases}
	notices   = category[plan.Notice]{pick: func(s *plan.Stack) []plan.Notice { return plan.Folded(s.Notices) }, rename: renameNotice}
)
