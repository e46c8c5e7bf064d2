package report

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/view/visible"
	"github.com/platc/platc/internal/model/plan"
)

// A topic is the same fact in all stacks that have it.
type topic struct {
	stacks int
	// said counts the stacks by what they say, under every disguise. usual is what most say.
	said  map[string]int
	usual string
	// meant counts each stack once, under the guise that is commonest. A dev stack that says "db-prod" is alone there,
	// since the prod stacks that say the same count as "db-‹stage›".
	meant map[string]int
	// first is the fact in the first of the stacks, whose name is stack.
	first *fact
	stack string
	parts []*topic
	named map[string]*topic
}

// A census counts the facts of the stacks that have any.
type census struct {
	root *topic
	// names counts the facts by their names, under every disguise.
	names map[string]int
}

// guises are the different ways to write a stack's text, with the least disguise first.
func guises(text, stack string) []string {
	// Text that holds a placeholder of its own must not count as a disguised name.
	if strings.Contains(text, userMark) || strings.Contains(text, stageMark) {
		return []string{text + " (as written)"}
	}
	all := []string{text}
	if user, stage, _ := strings.Cut(stack, "/"); !strings.Contains(text, user) && !strings.Contains(text, stage) {
		return all
	}
	for d := disguise(1); d < disguises; d++ {
		if renamed := d.of(stack)(text); !slices.Contains(all, renamed) {
			all = append(all, renamed)
		}
	}
	return all
}

// commonest is the guise of the text that most stacks have.
func commonest(text, stack string, counts map[string]int) string {
	return slices.MaxFunc(guises(text, stack), func(a, b string) int { return counts[a] - counts[b] })
}

// newCensus gives each fact its topic. facts is nil for a stack that takes no part.
func newCensus(stacks []*plan.Stack, facts []*fact) *census {
	c := &census{root: &topic{}, names: map[string]int{}}
	each := func(visit func(f *fact, stack string)) {
		for i, f := range facts {
			if f != nil {
				f.walk(func(part *fact) { visit(part, stacks[i].Stack) })
			}
		}
	}
	each(func(f *fact, stack string) {
		for _, guise := range guises(f.name, stack) {
			c.names[guise]++
		}
	})
	for i, f := range facts {
		if f != nil {
			c.count(f, c.root, stacks[i].Stack)
		}
	}
	each(func(f *fact, stack string) { f.topic.meant[commonest(f.says, stack, f.topic.said)]++ })
	return c
}

func (f *fact) walk(visit func(*fact)) {
	visit(f)
	for _, part := range f.parts {
		part.walk(visit)
	}
}

func (c *census) count(f *fact, t *topic, stack string) {
	if f.topic = t; t.stacks == 0 {
		t.first, t.stack, t.said, t.meant, t.named = f, stack, map[string]int{}, map[string]int{}, map[string]*topic{}
	}
	t.stacks++
	for _, guise := range guises(f.says, stack) {
		if t.said[guise]++; t.said[guise] > t.said[t.usual] {
			t.usual = guise
		}
	}
	twins := map[string]int{}
	for _, part := range f.parts {
		name := commonest(part.name, stack, c.names)
		key := name + ordinal(twins[name])
		if twins[name]++; t.named[key] == nil {
			t.named[key] = &topic{}
			t.parts = append(t.parts, t.named[key])
		}
		c.count(part, t.named[key], stack)
	}
}

// An inspection finds what is rare about one stack: what at most one stack in every rarity has.
type inspection struct {
	*census
	stack  string
	rarity int
	found  []Difference
}

func (in *inspection) rare(some, all int) bool { return some*in.rarity <= all }

func (in *inspection) inspect(f *fact) {
	peers, before := f.topic.stacks, len(in.found)
	if f.role == frame {
		peers = in.root.stacks
	}
	has := map[*topic]bool{}
	for _, part := range f.parts {
		has[part.topic] = true
	}
	for _, t := range f.topic.parts {
		if !has[t] && t.first.role == item && in.rare(f.topic.stacks-t.stacks, f.topic.stacks) {
			subject := commonest(t.first.subject, t.stack, in.names)
			in.note(t.first, subject, "", t.usualText(), missing)
		}
	}
	for _, part := range f.parts {
		switch odd := in.odd(part); {
		case odd && part.role == remainder:
			if len(in.found) == before {
				in.note(part, part.subject, "is not as in most stacks", "", minor)
			}
		case odd && part.role == aside:
			in.note(part, part.subject, part.says, part.topic.usual, minor)
		case odd:
			in.note(part, part.subject, part.says, part.topic.usual, differing)
		case part.role == item && in.rare(part.topic.stacks, peers):
			in.note(part, part.subject, part.text(), "", extra)
			fallthrough
		default:
			in.inspect(part)
		}
	}
}

// odd reports whether the fact departs from what is usual. Where each stack says something else, as of an id, nothing is.
func (in *inspection) odd(f *fact) bool {
	t := f.topic
	guise, usual := commonest(f.says, in.stack, t.said), t.said[t.usual]
	own := t.meant[guise]
	return t.said[guise] < usual && 4*usual > t.stacks && in.rare(own, own+usual)
}

func (t *topic) usualText() string {
	if t.usual == "" && len(t.parts) > 0 {
		return t.parts[0].usualText()
	}
	return t.usual
}

func (in *inspection) note(f *fact, subject, own, usual string, w weight) {
	switch {
	case w == extra && Destroys(f.action):
		w = destroying
	case w == differing && own == "":
		own = "none"
	case w == differing && usual == "":
		usual = "none"
	}
	d := Difference{Action: Known(f.action), Subject: visible.Text(subject), Weight: w}
	d.Own, d.Usual = contrast(own, usual)
	in.found = append(in.found, d)
}
