package oracle

import (
	"fmt"
	"strings"
	"testing"
)

// round makes the plan and the log of steps that run one after the other, each written as in "create a.x".
func round(t *testing.T, platform, steps string) Round {
	r := Round{Platform: Parse(platform + "\napply")[0].Platform}
	var log strings.Builder
	for step := range strings.SplitSeq(steps, ", ") {
		op, address, _ := strings.Cut(step, " ")
		version := strings.Join(r.Platform.Arguments(address, Version), "")
		fmt.Fprintf(&log, "start|%s|%s|%[2]s||%s|running|||\nend|%[1]s|%s|%[2]s||||||\n", op, address, version)
		r.Changes = append(r.Changes, Change{Address: address, Action: Action(op)})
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
		text := Generate(seed).String()
		if again := Parse(Generate(seed).String()).String(); again != text {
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
