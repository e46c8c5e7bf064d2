package report

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/platc/platc/internal/model/plan"
)

func TestProperty(t *testing.T) {
	for name, c := range map[string]struct {
		diff plan.Diff
		want string
	}{
		"spelling":              {plan.Diff{Before: json.Number("1.10"), After: "1.10"}, `1.10 → "1.10"`},
		"secret":                {plan.Diff{Before: "(secret)", After: "(secret)", Secret: true}, `(secret) → (secret)`},
		"text like a secret":    {plan.Diff{After: "(secret)"}, ` → "(secret)"`},
		"unknown beside known":  {plan.Diff{After: []any{"a", "(known after apply)"}, Unknown: true}, ` → ["a", (known after apply)]`},
		"closing newline":       {plan.Diff{Before: "a\nb\n", After: "a\nb"}, " a|-b|+b  (no newline at the end)"},
		"line ends":             {plan.Diff{Before: "a\nb\n", After: "a\r\nb\n"}, `-a|+a\r| b`},
		"from nothing":          {plan.Diff{Before: "", After: "a\nb\n"}, "+a|+b"},
		"JSON":                  {plan.Diff{Before: `{"a":1.0,"b":2}`, After: `{"a":1.0,"b":3}`}, ` {|   "a": 1.0,|-  "b": 2|+  "b": 3| }`},
		"JSON gains a last key": {plan.Diff{Before: `{"a":1}`, After: `{"a":1,"b":2}`}, ` {|   "a": 1,|+  "b": 2| }`},
		"JSON spacing":          {plan.Diff{Before: `{"a":1}`, After: `{"a": 1}`}, "`{\"a\":1}` → `{\"a\": 1}`"},
		"JSON text becomes map": {plan.Diff{Before: `{"a":1}`, After: map[string]any{"a": 1}}, `-{|-  "a": 1|-}|+a: 1`},
		"text becomes unknown":  {plan.Diff{Before: "a\nb", After: "(known after apply)", Unknown: true}, "-a|-b|+(known after apply)"},
	} {
		p := newProperty(c.diff)
		got := p.Before + " → " + p.After
		if p.Lines != nil {
			got = strings.Join(mapped(p.Lines, func(l Line) string { return string(l.Op) + l.Text }), "|")
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestLineDiffRebuildsBothSides(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		before := make([]string, 1+random.IntN(600))
		for i := range before {
			before[i] = fmt.Sprint(random.IntN(40))
		}
		after := slices.Clone(before)
		for range 1 + round {
			i := random.IntN(len(after))
			after = slices.Replace(after, i, i+random.IntN(2), "new")
		}
		var rebuilt []string
		at := 0
		for _, line := range diffLines(before, after, lcs.DiffLines(before, after)) {
			n := 1
			switch line.Op {
			case Added:
				rebuilt = append(rebuilt, line.Text)
				continue
			case Skipped:
				_, _ = fmt.Sscan(line.Text, &n)
			default:
				if before[at] != line.Text {
					t.Fatalf("round %d: line %d is shown as %q", round, at, line.Text)
				}
			}
			if line.Op != Removed {
				rebuilt = append(rebuilt, before[at:at+n]...)
			}
			at += n
		}
		if at != len(before) || !slices.Equal(rebuilt, after) {
			t.Fatalf("round %d: the diff does not give the new text", round)
		}
	}
}

func TestSharing(t *testing.T) {
	for name, c := range map[string]struct {
		values [3]string // of ann/dev, ann/prod and bob/dev
		want   []string
	}{
		"equal text keeps its names": {[3]string{"/dev/sda", "/dev/sda", "/dev/sda"}, []string{`3 "/dev/sda"`}},
		"user only":                  {[3]string{"/dev/ann", "/dev/ann", "/dev/bob"}, []string{`3 "/dev/‹user›"`}},
		"both":                       {[3]string{"ann-dev", "ann-prod", "bob-dev"}, []string{`3 "‹user›-‹stage›"`}},
		"another user's name is odd": {[3]string{"ann", "ann", "ann2"}, []string{`1 "ann2"`, `2 "ann"`}},
		"whole words":                {[3]string{"annex", "x", "bobex"}, []string{`1 "annex"`, `1 "x"`, `1 "bobex"`}},
		"forged placeholder":         {[3]string{"ann", "x", "‹user›"}, []string{`1 "ann"`, `1 "x"`, `1 "‹user›"`}},
	} {
		var stacks []*plan.Stack
		for i, stack := range []string{"ann/dev", "ann/prod", "bob/dev"} {
			change := plan.Change{Address: "c.r", Action: plan.Update, Diff: []plan.Diff{{After: c.values[i]}}}
			stacks = append(stacks, &plan.Stack{Stack: stack, Components: []plan.Component{{Name: "c", Action: plan.Update, Changes: []plan.Change{change}}}})
		}
		var got []string
		for _, section := range Of(plan.New(stacks...)).Sections {
			for _, component := range section.Components {
				shown := component.Changes[0].Properties[0].After
				got = append(got, fmt.Sprint(len(component.Stacks), " ", shown))
				if component.Several() && strings.Contains(shown, "‹") != (component.Legend != "") {
					t.Errorf("%s: %s has the legend %q", name, shown, component.Legend)
				}
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestLongOrdersFoldButKeepWaits(t *testing.T) {
	var steps []plan.Step
	for i := range 3000 {
		steps = append(steps, plan.Step{Address: fmt.Sprintf("c.r%d", i), Action: plan.Create})
	}
	steps = append(steps, plan.Step{Address: "c.r1 (wait)", Action: plan.Wait, Reason: "why", Wait: &plan.Pause{Moment: "afterCreate", Delay: "5s"}})
	for i := range 2000 {
		steps = append(steps, plan.Step{Address: fmt.Sprintf("c.disks[%d]", i), Action: plan.Delete, Reason: "serial"})
	}
	want := []Row{
		{Action: plan.Same, Label: "3000 steps", Reason: "3000 to create"},
		{Action: plan.Wait, Label: "c.r1", Wait: "wait 5s after it is created", Reason: "why"},
		{Action: plan.Delete, Label: "c.disks[…] ×2000", Reason: "serial"},
	}
	phase := newSchedule(Scope{}, []plan.Phase{{Steps: steps}}).Phases[0]
	var unfolded []Row
	for i, row := range phase.Rows {
		if unfolded = append(unfolded, row.Folded...); row.Folded == nil {
			unfolded = append(unfolded, row)
		}
		phase.Rows[i].Folded = nil
	}
	if !reflect.DeepEqual(phase.Rows, want) {
		t.Errorf("got %.500v", phase.Rows)
	}
	if len(unfolded) != len(steps) || !reflect.DeepEqual(unfolded, phase.Steps) {
		t.Errorf("the rows unfold to %d steps, which are not the phase's %d", len(unfolded), len(steps))
	}
}

func TestSpans(t *testing.T) {
	for line, want := range map[string]string{
		"`--override x` lifts it":          "<--override x> lifts it",
		"run `a`, or (`b`) or `c` `d`.":    "run <a>, or (<b>) or <c> <d>.",
		"`--unprotect 'a.b[x`y`z]'` lifts": "<--unprotect 'a.b[x`y`z]'> lifts",
		"a.b[x`y`z] and one ` alone":       "a.b[x`y`z] and one ` alone",
	} {
		got := strings.Join(mapped(Spans(line), func(s Span) string {
			if s.Code {
				return "<" + s.Text + ">"
			}
			return s.Text
		}), "")
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
