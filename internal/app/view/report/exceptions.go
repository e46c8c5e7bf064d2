package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
)

// Exception is the stacks that differ from the rest of a fleet in the same way.
type Exception struct {
	Scope
	Verdict Verdict
	// Counts are for one of the stacks.
	Counts plan.Counts
	// Differences has the most telling first.
	Differences []Difference
}

// Difference is one way in which a stack departs from the rest.
type Difference struct {
	Action plan.Action
	// Subject is an address, with any property. Own is what this stack has there, and Usual what most have, if anything.
	Subject, Own, Usual string
	Weight              weight
}

// Prefix is "also" for what most stacks do not have at all, and "without" for what this one lacks.
func (d Difference) Prefix() string {
	return map[weight]string{destroying: "also", extra: "also", missing: "without"}[d.Weight]
}

// Sentence is a difference without an action, which is a notice or an error.
func (d Difference) Sentence() string {
	if d.Weight == missing {
		return "without " + d.Subject + " " + d.Usual
	}
	return strings.TrimSpace(d.Subject + " " + d.Own)
}

// A weight says how much a difference tells. The lowest is named first.
type weight int

const (
	alarming weight = iota
	// differing is what hides best: the usual change, with another value.
	differing
	destroying
	extra
	missing
	minor
)

// ExceptionsSummary reads "3 stacks differ from the rest".
func (r *Report) ExceptionsSummary() string {
	n := 0
	for _, e := range r.Exceptions {
		n += len(e.Stacks)
	}
	return fmt.Sprintf("%s %s from the rest", Count(n, "stack"), agree(n, "differs", "differ"))
}

// Lead are the differences that an overview has room for, and Rest the others.
func (e Exception) Lead() []Difference {
	const most = 4
	if len(e.Differences) <= most {
		return e.Differences
	}
	return e.Differences[:most-1]
}

// Rest follows Lead.
func (e Exception) Rest() []Difference { return e.Differences[len(e.Lead()):] }

// rarities are tried in turn. If most stacks are special in some way, only the more special ones are exceptions.
var rarities = []int{3, 10, 30, 100}

func exceptions(f *fleet, components []class[plan.Component], steps []class[[]plan.Phase]) []Exception {
	if len(f.stacks) < rarities[0] {
		return nil
	}
	found := differences(f, components, steps)
	var all []Exception
	for _, c := range share(f, category[Exception]{rename: renameException, pick: func(s *plan.Stack) []Exception {
		if len(found[s]) == 0 {
			return nil
		}
		return []Exception{{Verdict: verdictOf(s), Counts: s.Counts(), Differences: found[s]}}
	}}) {
		c.values[0].Scope = c.scope
		all = append(all, c.values[0])
	}
	slices.SortStableFunc(all, func(a, b Exception) int {
		x, y := a.Differences[0].Weight, b.Differences[0].Weight
		return cmp.Or(int(min(x, differing)-min(y, differing)), len(a.Stacks)-len(b.Stacks), int(x-y))
	})
	return all
}

// differences says what is rare about each stack. A stack in which nothing happens is no exception.
func differences(f *fleet, components []class[plan.Component], steps []class[[]plan.Phase]) map[*plan.Stack][]Difference {
	classes := mapped(f.stacks, func(*plan.Stack) map[string]int { return map[string]int{} })
	for i, c := range components {
		for _, m := range c.members {
			classes[m.stack][m.value.Name] = i
		}
	}
	for i, c := range steps {
		for _, m := range c.members {
			classes[m.stack][""] = i
		}
	}
	facts := make([]*fact, len(f.stacks))
	for i, s := range f.stacks {
		if s.Error == "" && (plan.Acts(s) || len(s.Drift)+len(s.Notices) > 0) {
			facts[i] = factsOf(s, classes[i])
		}
	}
	counted := newCensus(f.stacks, facts)
	// Stacks that each have something harmless of their own must not drown out another value, or a delete.
	found := counted.rarest(f.stacks, facts, destroying)
	maps.Copy(found, counted.rarest(f.stacks, facts, minor))
	if stopped := slices.DeleteFunc(slices.Clone(f.stacks), func(s *plan.Stack) bool { return verdictOf(s) == "" }); 2*len(stopped) <= len(f.stacks) {
		for _, s := range stopped {
			found[s] = slices.Insert(found[s], 0, obstacle(s))
		}
	}
	return found
}

// rarest gives the differences up to a weight, at the first rarity at which at most half of the stacks have any.
func (c *census) rarest(stacks []*plan.Stack, facts []*fact, lightest weight) map[*plan.Stack][]Difference {
	found := map[*plan.Stack][]Difference{}
	for _, rarity := range rarities {
		for i, s := range stacks {
			in := inspection{census: c, stack: s.Stack, rarity: rarity}
			if facts[i] != nil {
				in.inspect(facts[i])
			}
			if own := slices.DeleteFunc(in.found, func(d Difference) bool { return d.Weight > lightest }); len(own) > 0 {
				slices.SortStableFunc(own, func(a, b Difference) int { return int(a.Weight - b.Weight) })
				found[s] = slices.Compact(own)
			}
		}
		if 2*len(found) <= c.root.stacks {
			break
		}
		clear(found)
	}
	return found
}

// obstacle is the start of the stack's error, or of its first refusal.
func obstacle(s *plan.Stack) Difference {
	text := s.Error
	if text == "" {
		text = s.Notices[slices.IndexFunc(s.Notices, func(n plan.Notice) bool { return n.Level == plan.Refusal })].Message
	}
	return Difference{Action: plan.Same, Own: visible.Clip(visible.Lines(strings.TrimSpace(text))[0], longestFact), Weight: alarming}
}

func renameException(e Exception, rename renamer) Exception {
	e.Differences = mapped(e.Differences, func(d Difference) Difference {
		d.Subject, d.Own = rename(d.Subject), rename(d.Own)
		return d
	})
	return e
}
