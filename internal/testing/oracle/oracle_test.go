package oracle

import (
	"fmt"
	"strings"
	"testing"
)

// round makes the plan and the log of steps that run one after the other, each written as in "create a.x".
// "hold" and "restore" are the updates that a during makes.
func round(t *testing.T, platform, steps string) Round {
	r := Round{Platform: Parse(platform + "\napply")[0].Platform}
	var log strings.Builder
	for step := range strings.SplitSeq(steps, ", ") {
		op, address, _ := strings.Cut(step, " ")
		version := strings.Join(r.Platform.Arguments(address, Version), "")
		state, during := map[string]string{"hold": Held, "restore": Running}[op]
		if during {
			op = string(Update)
		} else {
			state, r.Changes = Running, append(r.Changes, Change{Address: address, Action: Action(op)})
		}
		fmt.Fprintf(&log, "start|%s|%s|%[2]s||%s|%s|||\nend|%[1]s|%s|%[2]s||||||\n", op, address, version, state)
	}
	var err error
	if r.Log, err = ParseLog(log.String()); err != nil {
		t.Fatal(err)
	}
	return r
}

const chain = "a.x \n a.y dependsOn:a.x beforeDelete \n a.z"

func worldWithChain(t *testing.T) *World {
	w := &World{}
	if err := w.Judge(round(t, chain, "create a.x, create a.y, create a.z")); err != nil {
		t.Fatal(err)
	}
	return w
}

func TestJudge(t *testing.T) {
	for _, c := range []struct{ platform, steps, complaint string }{
		{"a.z version:2", "update a.z, beforeDelete a.y, delete a.y, delete a.x", ""},
		{"a.z version:2", "beforeDelete a.y, delete a.y, update a.z, delete a.x", "last"},
		{"a.z", "delete a.x, beforeDelete a.y, delete a.y", "teardown"},
		{"a.z", "delete a.y, delete a.x", "beforeDelete"},
		{chain, "beforeDelete a.y", "beforeDelete"},
		{chain, "delete a.z", "planned"},
		{chain, "create a.z", "objects"},
		{chain + "\n b.v \n b.w dependsOn:b.v", "create b.w, create b.v", "dependencies"},
	} {
		complaint := ""
		if err := worldWithChain(t).Judge(round(t, c.platform, c.steps)); err != nil {
			complaint, _, _ = strings.Cut(err.Error(), ":")
		}
		if complaint != c.complaint {
			t.Errorf("%s: the complaint is %q, want %q", c.steps, complaint, c.complaint)
		}
	}
}

func TestNothingStaysHeldInVain(t *testing.T) {
	const holders = "a.power dependsOn:a.image duringDelete:a.disk \n b.power duringDelete:b.disk \n"
	const before = holders + "a.image \n a.disk \n b.disk \n c.other"
	const after = holders + "a.image version:2 \n c.other version:2"
	const a, b = "hold a.power, delete a.disk, restore a.power", "hold b.power, delete b.disk, restore b.power"
	for _, c := range []struct{ steps, complaint string }{
		{"update a.image, update c.other, " + a + ", " + b, "<nil>"},
		{
			"update a.image, hold a.power, update c.other, delete a.disk, restore a.power, " + b,
			"outage: a.power stays held for update c.other, which its restore does not need",
		},
		{
			"update c.other, hold a.power, update a.image, delete a.disk, restore a.power, " + b,
			"outage: a.power stays held for update a.image, which could have come before the hold",
		},
		{
			"update a.image, update c.other, hold a.power, delete a.disk, " + b + ", restore a.power",
			"outage: a.power stays held for update b.power, which its restore does not need",
		},
	} {
		w := &World{}
		if err := w.Judge(round(t, before, "create a.image, create a.disk, create b.disk, create c.other, create a.power, create b.power")); err != nil {
			t.Fatal(err)
		}
		if got, _, _ := strings.Cut(fmt.Sprint(w.Judge(round(t, after, c.steps))), "\n"); got != c.complaint {
			t.Errorf("%s: the complaint is %q, want %q", c.steps, got, c.complaint)
		}
	}
}

func TestWhatIsLeftOutStaysOut(t *testing.T) {
	const before = "a.x deleteEarly \n a.y \n b.v dependsOn:a.x \n b.w dependsOn:a.y"
	for _, c := range []struct{ only, platform, steps, complaint string }{
		{"b", before + " version:2", "update b.w", "<nil>"},
		{"a", before + " version:2", "update b.w", "only: update b.w runs, although it is left out"},
		{"a", "a.x \n b.v dependsOn:a.x", "delete a.y", "only: a.y is deleted from under b.w, which is left out"},
		{"b", "a.y \n b.v version:2 \n b.w", "update b.v", "only: b.v changes before the early delete of a.x, which is left out"},
		{"b", before + " version:2 dependsOn:a.z \n a.z", "update b.w", "dependencies: update b.w starts before a.z is ready"},
	} {
		w := &World{}
		if err := w.Judge(round(t, before, "create a.x, create a.y, create b.v, create b.w")); err != nil {
			t.Fatal(err)
		}
		r := round(t, c.platform, c.steps)
		if r.Only = []string{c.only}; fmt.Sprint(w.Judge(r)) != c.complaint {
			t.Errorf("%s with only %s: want the complaint %q", c.steps, c.only, c.complaint)
		}
	}
}

func TestLeavingOutIsRefusedOnlyForAReason(t *testing.T) {
	const a, b = "a.x deleteEarly \n a.y \n", "b.v dependsOn:a.x \n b.w dependsOn:a.y"
	for _, c := range []struct {
		only, platform, steps string
		justified             bool
	}{
		{"b", a + b + " version:2", "update b.w", false},
		{"b", "a.x deleteEarly \n a.y version:2 \n a.new \n" + b + " version:2", "update b.w", false},
		{"b", a + "a.new \n" + b + " dependsOn:a.new", "update b.w", true},
		{"b", a + b + " reads:a.y", "update b.w", true}, // a new output
		{"b", "a.y \n b.v version:2 \n b.w", "update b.v", true},
		{"b", "a.y \n b.v \n b.w version:2", "update b.w", false},
		{"a", "a.x deleteEarly \n a.y version:2 \n" + b, "update a.y", false},
		{"a", "a.x deleteEarly \n a.y off \n" + b, "delete a.y", false},
		{"a", "a.x deleteEarly \n b.v dependsOn:a.x", "delete a.y", true},
		{"a", "a.x \n a.y dependsOn:b \n b.v \n b.w", "update a.y", true},
	} {
		w := &World{}
		if err := w.Judge(round(t, a+b, "create a.x, create a.y, create b.v, create b.w")); err != nil {
			t.Fatal(err)
		}
		r, other := round(t, c.platform, c.steps), map[string]string{"a": "b", "b": "a"}[c.only]
		if r.Only = []string{c.only}; w.CannotLeaveOut(r, other) != c.justified {
			t.Errorf("%s with only %s of %q: a refusal is justified: want %t", c.steps, c.only, c.platform, c.justified)
		}
	}
}

func TestWhatIsToBeReplacedMustGo(t *testing.T) {
	w := worldWithChain(t)
	r := Round{Platform: Parse(chain + "\napply")[0].Platform, Asked: w.Named(Steering{Replace: []string{"a.z"}})}
	if got, want := fmt.Sprint(w.Reached(r)), "leak: a.z of a.z is still there"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRefusalNeedsAContradiction(t *testing.T) {
	if worldWithChain(t).Contradicts(round(t, "a.z version:2", "update a.z, delete a.y, delete a.x")) {
		t.Error("plain removals contradict nothing")
	}
}

func TestConverged(t *testing.T) {
	for platform, complaint := range map[string]string{chain: "<nil>", "a.z": "leak", chain + "\n b.v": "loss", chain + " version:2": "stale"} {
		if err := worldWithChain(t).Converged(Parse(platform + "\napply")[0].Platform); !strings.HasPrefix(fmt.Sprint(err), complaint) {
			t.Errorf("%q: got %v, want %s", platform, err, complaint)
		}
	}
}

func TestScenariosRepeatAndReadBack(t *testing.T) {
	for seed := range uint64(20) {
		text := Steered(seed).String()
		if again := Parse(Steered(seed).String()).String(); again != text {
			t.Errorf("seed %d:\n%s\nbecame\n%s", seed, text, again)
		}
	}
}

func TestShrinkKeepsOnlyWhatMatters(t *testing.T) {
	small := Shrink(Parse("a.x serial \n a.y reads:a.x deleteEarly \n apply fail:1 \n b.z \n apply"), func(s Scenario) bool {
		return strings.Contains(s.String(), "deleteEarly")
	})
	if got, want := small.String(), "a.y deleteEarly\napply\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
