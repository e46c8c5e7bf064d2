package report

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/plan"
)

// A recipe says what one stack does to one resource. USER and STAGE in it stand for the stack's own names.
// The test knows each change from its recipe, and so needs no diff of its own.
type recipe struct {
	component, key string
	action         plan.Action
	// syntax is that of the value: one of scalar, yaml, ini, json and list. heading says where in it the line changes.
	syntax, heading string
	before, after   string
	forces          bool
}

var (
	testUsers  = []string{"ann", "bob", "cy", "dev", "a-b", "ann2", "u1", "u2", "u3", "u4"}
	testStages = []string{"dev", "prod"}
	testValues = []string{"v1", "v2", "v30", "out/USER-STAGE/f", "USER", "/dev/STAGE", "ann", "dev", "xUSER", userMark}
	headings   = []string{"web", "jobs"}
)

func oneOf[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

func randomRecipe(random *rand.Rand, component string) recipe {
	return recipe{
		component: component, key: oneOf(random, "k", "USER", "STAGE"), action: oneOf(random, plan.Update, plan.Replace),
		syntax: oneOf(random, "scalar", "yaml", "ini", "json", "list"), heading: oneOf(random, headings...),
		before: "old" + oneOf(random, "", "-USER"), after: oneOf(random, testValues...),
	}
}

func (r recipe) mutated(random *rand.Rand) recipe {
	switch random.IntN(6) {
	case 0:
		r.key = "other"
	case 1:
		r.action = map[plan.Action]plan.Action{plan.Update: plan.Replace, plan.Replace: plan.Update}[r.action]
	case 2:
		r.heading = headings[1-slices.Index(headings, r.heading)]
	case 3:
		r.before = "older"
	case 4:
		r.forces = true
	default:
		r.after = oneOf(random, testValues...)
	}
	return r
}

func (r recipe) in(stack string) recipe {
	user, stage, _ := strings.Cut(stack, "/")
	own := strings.NewReplacer("USER", user, "STAGE", stage).Replace
	if r.key, r.before, r.after = own(r.key), own(r.before), own(r.after); r.syntax == "scalar" {
		r.heading = ""
	}
	return r
}

// value surrounds the setting with lines that depend on noise, and has its old value under the other heading too.
func (r recipe) value(setting string, noise uint64) any {
	random := rand.New(rand.NewPCG(noise, 0))
	text, tree := "", map[string]any{}
	var objects []string
	for _, heading := range headings {
		var pairs [][2]string
		for i := range 1 + random.IntN(9) {
			pairs = append(pairs, [2]string{fmt.Sprint("id", i, heading), fmt.Sprint(random.IntN(3))})
		}
		pair := [2]string{"size", r.before}
		if heading == r.heading {
			pair[1] = setting
		}
		pairs = slices.Insert(pairs, random.IntN(len(pairs)+1), pair)
		lines := func(format string) []string {
			return mapped(pairs, func(p [2]string) string { return fmt.Sprintf(format, p[0], p[1]) })
		}
		if r.syntax == "ini" {
			text += "[" + heading + "]\n" + strings.Join(lines("%s = %s\n"), "")
		} else {
			text += heading + ":\n" + strings.Join(lines("  %s: %s\n"), "")
		}
		objects = append(objects, fmt.Sprintf("%q: {%s}", heading, strings.Join(lines("%q: %q"), ",")))
		tree[heading] = mapped(lines("%s=%s"), func(item string) any { return item })
	}
	return map[string]any{"scalar": setting, "yaml": text, "ini": text, "json": "{" + strings.Join(objects, ",") + "}", "list": tree}[r.syntax]
}

// claim is what a reader must be told of the change.
func (r recipe) claim() string {
	format := map[string]string{"scalar": `"%s"`, "yaml": "size: %s", "ini": "size = %s", "json": `"size": "%s"`, "list": `• "size=%s"`}[r.syntax]
	return fmt.Sprintf("%s.r[%s] %s %v -"+format+" +"+format, r.component, r.key, r.action, r.forces, r.before, r.after)
}

func stackFrom(name string, recipes []recipe, random *rand.Rand) *plan.Stack {
	s := &plan.Stack{Stack: name}
	for _, r := range recipes {
		noise := random.Uint64()
		diff := plan.Diff{Path: "content", Before: r.value(r.before, noise), After: r.value(r.after, noise), ForcesReplace: r.forces}
		s.Components = append(s.Components, plan.Component{Name: r.component, Action: plan.Update, Changes: []plan.Change{
			{Address: r.component + ".r[" + r.key + "]", Action: r.action, Diff: []plan.Diff{diff}},
		}})
	}
	return s
}

// expand reads a card as one of its stacks: what it claims, and the unchanged lines that it shows.
func expand(c Component, stack string) (claim string, kept []string) {
	own := func(text string) string { return text }
	if user, stage, _ := strings.Cut(stack, "/"); c.Legend != "" {
		own = strings.NewReplacer(userMark, user, stageMark, stage).Replace
	}
	change := c.Changes[0]
	p := change.Properties[0]
	claim = fmt.Sprint(change.Address, " ", change.Action, " ", p.Forces)
	if p.Lines == nil {
		claim += " -" + p.Before + " +" + p.After
	}
	for _, line := range p.Lines {
		switch line.Op {
		case Added, Removed:
			claim += " " + string(line.Op) + strings.Trim(line.Text, " ,")
		case Kept:
			kept = append(kept, own(line.Text))
		}
	}
	return own(claim), kept
}

// sameButForNames reports whether one text, with the names of each stack filled in, gives all of theirs.
func sameButForNames(texts map[string]string) bool {
	for _, names := range [][]int{{}, {0}, {1}, {0, 1}} {
		forms := map[string]bool{}
		for stack, text := range texts {
			for _, i := range names {
				text = regexp.MustCompile(`\b`+strings.Split(stack, "/")[i]+`\b`).ReplaceAllString(text, "\x00\x01"[i:i+1])
			}
			forms[text] = true
		}
		if len(forms) == 1 {
			return true
		}
	}
	return false
}

func eachSeed(t *testing.T, test func(t *testing.T, random *rand.Rand)) {
	cases, _ := strconv.Atoi(os.Getenv("PLATC_PROPERTY_CASES"))
	first, _ := strconv.Atoi(os.Getenv("PLATC_PROPERTY_SEED"))
	for seed := first; seed < first+cmp.Or(cases, 100) && !t.Failed(); seed++ {
		if test(t, rand.New(rand.NewPCG(uint64(seed), 1))); t.Failed() {
			t.Logf("PLATC_PROPERTY_SEED=%d", seed)
		}
	}
}

func TestGroupsOfRandomFleets(t *testing.T) {
	shared := 0
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		usual := []recipe{randomRecipe(random, "a"), randomRecipe(random, "b"), randomRecipe(random, "c")}
		recipes, plans := map[string][]recipe{}, map[string]*plan.Stack{}
		var stacks []*plan.Stack
		for _, user := range testUsers[:2+random.IntN(len(testUsers)-1)] {
			for _, stage := range testStages {
				name := user + "/" + stage
				for _, r := range usual {
					if random.IntN(4) == 0 {
						r = r.mutated(random)
					}
					if random.IntN(8) > 0 {
						recipes[name] = append(recipes[name], r.in(name))
					}
				}
				plans[name] = stackFrom(name, recipes[name], random)
				stacks = append(stacks, plans[name])
			}
		}
		p := plan.New(stacks...)
		claims, cards := map[string][]string{}, map[string]string{}
		for i, section := range Of(p).Sections {
			for j, card := range section.Components {
				truths := map[string]string{}
				for _, name := range card.Stacks {
					at := slices.IndexFunc(recipes[name], func(r recipe) bool { return r.component == card.Name })
					claim, kept := expand(card, name)
					claims[name], cards[name] = append(claims[name], claim), cards[name]+fmt.Sprint(i, ".", j, " ")
					truths[name] = recipes[name][at].claim() + " under " + recipes[name][at].heading
					whole := compare(plans[name].Components[at].Changes[0].Diff[0]).after.lines
					if i := slices.IndexFunc(kept, func(line string) bool { return !slices.Contains(whole, line) }); i >= 0 {
						t.Errorf("%s is shown with the line %q, which it does not have", name, kept[i])
					}
				}
				if shared += len(card.Stacks) - 1; !sameButForNames(truths) {
					t.Errorf("these share a group: %q", truths)
				}
			}
		}
		for name := range plans {
			if slices.Sort(claims[name]); !slices.Equal(claims[name], mapped(recipes[name], recipe.claim)) {
				t.Errorf("%s expands to %q, and has %q", name, claims[name], mapped(recipes[name], recipe.claim))
			}
		}
		// A pilot stands for exactly the stacks that are on the same cards.
		pilots := map[string]bool{}
		for _, group := range Alike(p) {
			if pilots[cards[group[0]]] || slices.ContainsFunc(group, func(name string) bool { return cards[name] != cards[group[0]] }) {
				t.Errorf("the pilot's group %q is not one of the report", group)
			}
			pilots[cards[group[0]]] = true
		}
	})
	if shared == 0 {
		t.Error("no stacks shared anything")
	}
}

func TestTheOddStackOfARandomFleetComesFirst(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand) {
		usual := randomRecipe(random, "a")
		usual.after = oneOf(random, "v3", "out/USER-STAGE/g")
		odd, oddUser := usual.mutated(random), fmt.Sprint("user", random.IntN(6))
		if usual.syntax == "scalar" {
			odd.before = "older" // it has no headings to differ in
		}
		var stacks []*plan.Stack
		for i := range 12 {
			name, r := fmt.Sprintf("user%d/%s", i/2, testStages[i%2]), usual
			if name == oddUser+"/prod" {
				r = odd
			}
			stacks = append(stacks, stackFrom(name, []recipe{r.in(name)}, random))
		}
		r := Of(plan.New(stacks...))
		if len(r.Exceptions) != 1 || !slices.Equal(r.Exceptions[0].Stacks, []string{oddUser + "/prod"}) {
			t.Fatalf("%+v among %+v gives the exceptions %+v", odd, usual, r.Exceptions)
		}
		if d := r.Exceptions[0].Differences[0]; d.Own == d.Usual || !strings.HasPrefix(d.Subject, "a.r[") {
			t.Errorf("%+v among %+v is explained by %+v", odd, usual, d)
		}
		if len(r.Sections) != 2 || r.Sections[0].Stack != oddUser+"/prod" || len(r.Sections[1].Components[0].Stacks) != 11 {
			t.Errorf("%+v among %+v is not followed by one card for the rest", odd, usual)
		}
	})
}

func TestExceptions(t *testing.T) {
	text := func(before, after string) []plan.Diff { return []plan.Diff{{Path: "p", Before: before, After: after}} }
	long := strings.Repeat("x", 500)
	for name, c := range map[string]struct {
		// edit is given each of 12 stacks, whose one change is an update of c.r.
		edit func(i int, s *plan.Stack, change *plan.Change)
		want string
	}{
		"none": {func(int, *plan.Stack, *plan.Change) {}, ""},
		"two halves": {func(i int, _ *plan.Stack, change *plan.Change) {
			change.Diff = text("a", fmt.Sprint(i%2))
		}, ""},
		"among changes that all differ": {func(i int, _ *plan.Stack, change *plan.Change) {
			change.Diff = text("id: old\nn: 2\n", fmt.Sprintf("id: %d\nn: %d\n", i, 3+27*(i/11)))
		}, "u11/dev: c.r p|+ n: 30|+ n: 3"},
		"at the end of a long value": {func(i int, _ *plan.Stack, change *plan.Change) {
			change.Diff = text("", fmt.Sprint(long, i/11))
		}, "u11/dev: c.r p|…" + long[:40] + `1"|…` + long[:40] + `0"`},
		"a change that others have": {func(i int, s *plan.Stack, _ *plan.Change) {
			if i > 0 {
				s.Components[0].Changes = append(s.Components[0].Changes, plan.Change{Address: "c.backup", Action: plan.Create})
			}
		}, "u0/dev: without c.backup||create"},
		"another user's name": {func(i int, _ *plan.Stack, change *plan.Change) {
			change.Diff = text("a", fmt.Sprint("u", max(i, 1)))
		}, `u0/dev: c.r p|"a" → "u1"|"a" → "‹user›"`},
		"another stage's name": {func(i int, s *plan.Stack, change *plan.Change) {
			stage := testStages[i%2]
			if s.Stack = fmt.Sprintf("u%d/%s", i/2, stage); i == 4 {
				stage = "prod"
			}
			change.Diff = append(text("a", "db-"+stage), plan.Diff{Path: "id", After: i})
		}, `u2/dev: c.r p|"a" → "db-prod"|"a" → "db-‹stage›"`},
		"among stacks that each create something of their own": {func(i int, s *plan.Stack, change *plan.Change) {
			change.Diff = text("2", fmt.Sprint(3+27*(i/11)))
			s.Components[0].Changes = append(s.Components[0].Changes, plan.Change{Address: fmt.Sprintf("c.key[k%d]", i), Action: plan.Create})
			if i == 5 {
				s.Components[0].Changes[1].Action = plan.Delete
			}
		}, `u11/dev: c.r p|"2" → "30"|"2" → "3"; u5/dev: also c.key[k5]|delete|`},
		"a delete that is not retained": {func(i int, _ *plan.Stack, change *plan.Change) {
			change.Action, change.Retained = plan.Delete, i != 2
		}, "u2/dev: c.r|delete|delete: retained: the object stays"},
		"another hold": {func(i int, s *plan.Stack, _ *plan.Change) {
			s.Phases = []plan.Phase{{Steps: []plan.Step{{Address: "c.vm", Action: plan.Update, Reason: fmt.Sprintf("size = %d while c.r changes", min(i, 1))}}}}
		}, "u0/dev: c.vm|size = 0 while c.r changes|size = 1 while c.r changes"},
		"in what no fact has": {func(i int, _ *plan.Stack, change *plan.Change) {
			change.Diff[0].Secret = i == 3
		}, "u3/dev: c|is not as in most stacks|"},
		"failed, and refused alike": {func(i int, s *plan.Stack, _ *plan.Change) {
			if i < 2 {
				s.Notices = []plan.Notice{{Level: plan.Refusal, Message: "not for " + s.Stack}}
			} else if i == 2 {
				*s = plan.Stack{Stack: s.Stack, Error: "no access\nto it"}
			}
		}, "u2/dev: |no access|; u0/dev u1/dev: |not for ‹user›/dev|"},
	} {
		var stacks []*plan.Stack
		for i := range 12 {
			s := &plan.Stack{Stack: fmt.Sprintf("u%d/dev", i), Components: []plan.Component{
				{Name: "c", Action: plan.Update, Changes: []plan.Change{{Address: "c.r", Action: plan.Update, Diff: text("a", "b")}}},
			}}
			c.edit(i, s, &s.Components[0].Changes[0])
			stacks = append(stacks, s)
		}
		got := strings.Join(mapped(Of(plan.New(stacks...)).Exceptions, func(e Exception) string {
			return strings.Join(e.Stacks, " ") + ": " + strings.Join(mapped(e.Differences, func(d Difference) string {
				return strings.TrimSpace(d.Prefix()+" "+d.Subject) + "|" + d.Own + "|" + d.Usual
			}), ", ")
		}), "; ")
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestASharedChangeDoesNotSpeakForItsSecrets(t *testing.T) {
	var stacks []*plan.Stack
	for _, name := range []string{"ann/dev", "bob/dev"} {
		stacks = append(stacks, &plan.Stack{Stack: name, Components: []plan.Component{{Name: "c", Action: plan.Update, Changes: []plan.Change{
			{Address: "c.r", Action: plan.Update, Diff: []plan.Diff{{Path: "content", Before: "(secret)", After: "(secret)", Secret: true}}},
		}}}})
	}
	for n, want := range map[int]string{1: "", 2: "secrets may differ by stack"} {
		if got := Of(plan.New(stacks[:n]...)).Sections[0].Components[0].Changes[0].Remark; got != want {
			t.Errorf("%d stacks have the remark %q", n, got)
		}
	}
}
