package deploy

import (
	"slices"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/plan"
)

// sealed is a plan in which only the given parts have changed.
func sealed(stack string, changed ...plan.Part) *plan.Stack {
	parts, whole := map[plan.Part][]string{plan.PartStacks: {stack}}, stack
	for _, part := range changed {
		parts[part], whole = []string{"changed"}, whole+string(part)
	}
	return &plan.Stack{Stack: stack, Digest: plan.Seal(plan.Hash(whole), parts)}
}

func differences(t *testing.T, err error) []string {
	t.Helper()
	if err == nil {
		t.Fatal("the plan was not refused")
	}
	text, _, _ := strings.Cut(err.Error(), "\n  help: ")
	return strings.Split(text, "\n  differs: ")[1:]
}

func TestADigestSaysWhatDiffers(t *testing.T) {
	one, other := sealed("a/dev"), sealed("b/dev")
	for _, part := range []plan.Part{plan.PartState, plan.PartDefinitions, plan.PartInputs, plan.PartSecrets, plan.PartLookups, plan.PartWaits} {
		now := sealed("a/dev", part)
		fleet := &plan.Stack{Digest: plan.New(other, now).Digest}
		for _, err := range []error{Stale(one.Digest, nil, now), Stale(plan.New(one, other).Digest, nil, fleet)} {
			if got := differences(t, err); !slices.Equal(got, []string{string(part)}) {
				t.Errorf("got %q, want %q", got, part)
			}
		}
	}
	if got := differences(t, Stale(one.Digest, nil, sealed("b/dev", plan.PartState))); !slices.Equal(got, []string{string(plan.PartStacks)}) {
		t.Errorf("for another stack: %q", got)
	}
}

func TestHowMuchOfADigestApproves(t *testing.T) {
	now := sealed("a/dev")
	for digest, approves := range map[string]bool{now.Digest: true, now.Digest[:12]: true, now.Digest[:11]: false, "": false, now.Digest + "0": false} {
		if err := Stale(digest, nil, now); (err == nil) != approves {
			t.Errorf("%q: %v", digest, err)
		}
	}
	if err := Stale("", &plan.Stack{Error: "it could not be planned"}, now); err == nil || !strings.Contains(err.Error(), "has no plan of this stack") {
		t.Errorf("a saved stack without a plan: %v", err)
	}
}

func TestASavedPlanSaysWhatDiffers(t *testing.T) {
	planOf := func(spec, size string, changes ...plan.Change) *plan.Stack {
		return &plan.Stack{
			Digest: plan.Hash(spec, size), Basis: map[string]string{keySpec: spec, "param db.size": size},
			Components: []plan.Component{{Changes: changes}},
		}
	}
	saved := planOf("1", "1", plan.Change{Address: "db.a", Action: plan.Update}, plan.Change{Address: "db.b", Action: plan.Create})
	for want, now := range map[string]*plan.Stack{
		"the spec": planOf("2", "1", saved.Components[0].Changes...),
		"param db.size; update db.a is now replace; create db.b is gone; delete db.c is new": planOf("2", "2",
			plan.Change{Address: "db.a", Action: plan.Replace}, plan.Change{Address: "db.c", Action: plan.Delete}),
	} {
		if got := strings.Join(differences(t, Stale(saved.Digest, saved, now)), "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
