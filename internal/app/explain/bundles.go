package explain

import (
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/words"
)

func ordererName(by compiler.Orderer) string {
	if by.Name == plan.PlatformComponent {
		return "the platform"
	}
	return by.Name
}

// Orderers names those besides the user who order a component.
func Orderers(c *compiler.Component) string {
	var names []string
	for _, by := range c.OrderedBy {
		names = append(names, ordererName(by))
	}
	return strings.Join(names, " and ")
}

// orders are the facts that bring a component into the stack, up to the user's file or the platform's.
func (q inquiry) orders(c *compiler.Component) (rows [][]string) {
	seen := map[string]bool{}
	for queue := []*compiler.Component{c}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		what := next.Kind + when(next.Name != next.Kind, " as "+next.Name)
		if next.Listed {
			rows = append(rows, fact(next.At, "%s ordered %s", q.Stack.User, what))
		}
		for _, by := range next.OrderedBy {
			rows = append(rows, fact(by.At, "%s orders %s", ordererName(by), what))
			if bundle := q.components[by.Name]; bundle != nil && !seen[by.Name] {
				seen[by.Name], queue = true, append(queue, bundle)
			}
		}
	}
	if c.VersionAt.File != "" {
		rows = append(rows, fact(c.VersionAt, "%s gets %s", q.Stack, words.Version(c.Version)))
	}
	return rows
}

// componentNotes has, for a picture, each version and orderer that a component's name does not tell.
func componentNotes(p *compiler.Program) map[string]string {
	notes := map[string]string{}
	for _, c := range p.Components {
		if note := join(", ", when(c.Version != "", words.Version(c.Version)), when(len(c.OrderedBy) > 0, "ordered by "+Orderers(c))); note != "" {
			notes[c.Name] = note
		}
	}
	return notes
}
