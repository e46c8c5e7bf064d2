package plan

import (
	"fmt"
	"strings"
)

// ChangeActions are the actions of a Change, in the order in which totals list them: what destroys comes first.
var ChangeActions = []Action{Delete, Replace, Update, Create, Adopt, Move, Deferred}

// Counts is the number of changes with each action.
type Counts map[Action]int

// Counts counts the component's changes.
func (c Component) Counts() Counts {
	counts := Counts{}
	for _, change := range c.Changes {
		counts[change.Action]++
	}
	return counts
}

// Counts counts the stack's changes.
func (s *Stack) Counts() Counts {
	counts := Counts{}
	for _, component := range s.Components {
		counts.Add(component.Counts())
	}
	return counts
}

// Counts counts the changes of all stacks.
func (p *Plan) Counts() Counts {
	counts := Counts{}
	for _, stack := range p.Stacks {
		counts.Add(stack.Counts())
	}
	return counts
}

// Add adds other to c.
func (c Counts) Add(other Counts) {
	for action, n := range other {
		c[action] += n
	}
}

// Total is the number of changes.
func (c Counts) Total() int {
	total := 0
	for _, n := range c {
		total += n
	}
	return total
}

// Phrase is one action's count, such as "2 to delete".
func (c Counts) Phrase(action Action) string {
	if action == Deferred {
		return fmt.Sprintf("%d deferred", c[action])
	}
	return fmt.Sprintf("%d to %s", c[action], action)
}

// String reads "1 to delete, 2 to update", or "no changes".
func (c Counts) String() string {
	var phrases []string
	for _, action := range ChangeActions {
		if c[action] > 0 {
			phrases = append(phrases, c.Phrase(action))
		}
	}
	if phrases == nil {
		return "no changes"
	}
	return strings.Join(phrases, ", ")
}
