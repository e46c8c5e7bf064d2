package order

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/testing/oracle"
)

const vm = `
	vm.domain
	vm.boot  readsID:vm.disks
	vm.power dependsOn:vm.boot duringDelete:vm.disks
	vm.disks boundToID:vm.domain serial deleteEarly forEach`

// examples have a platform, an edit of it, and the runs of the engine that the edit takes. A bar ends a wave.
var examples = []struct{ name, before, after, want string }{
	{
		"removing two disks", vm + " key:root key:a key:b", vm + " key:root",
		`hold vm.power
		delete vm.disks[a] | delete vm.disks[b]
		update vm.boot, restore vm.power`,
	},
	{
		"swapping a disk", vm + " key:root key:a", vm + " key:root key:b",
		`hold vm.power
		delete vm.disks[a]
		create vm.disks[b], update vm.boot, restore vm.power`,
	},
	{
		"adding a disk does not stop the machine", vm + " key:root", vm + " key:root key:a",
		"create vm.disks[a], update vm.boot",
	},
	{
		"removing the whole machine", vm + " key:root key:a", "",
		"delete vm.power | delete vm.boot | delete vm.disks[a] | delete vm.disks[root] | delete vm.domain",
	},
	{
		"a chain is created in one run", "", "a.x \n a.y dependsOn:a.x \n b.z reads:a.y",
		"create a.x, create a.y, create b.z",
	},
	{
		"a former dependent lets go before a delete that a restore waits for",
		"a.old \n b.user reads:a.old \n a.power duringDelete:a.old \n b.other",
		"b.user dependsOn:b.other \n a.power \n b.other version:2",
		`update b.other, update b.user
		hold a.power
		delete a.old
		restore a.power`,
	},
	{
		"a machine is not stopped for the early delete of another component",
		vm + " key:root key:a \n b.gone deleteEarly \n b.x", vm + " key:root \n b.x version:2",
		`hold vm.power
		delete vm.disks[a]
		update vm.boot, restore vm.power
		delete b.gone
		update b.x`,
	},
	{
		"what a restore needs comes before the hold if it can",
		"a.image \n a.x \n a.power dependsOn:a.image duringUpdate:a.x", "a.image version:2 \n a.x version:2 \n a.power dependsOn:a.image duringUpdate:a.x",
		`update a.image
		hold a.power
		update a.x, restore a.power`,
	},
	{
		"unrelated windows take turns",
		"a.x \n a.power duringDelete:a.x \n b.x \n b.power duringDelete:b.x", "a.power \n b.power",
		`hold a.power
		delete a.x
		restore a.power
		hold b.power
		delete b.x
		restore b.power`,
	},
	{
		"holders with the same triggers share a window",
		"a.x \n a.power forEach key:1 key:2 duringDelete:a.x", "a.power forEach key:1 key:2",
		`hold a.power[1], hold a.power[2]
		delete a.x
		restore a.power[1], restore a.power[2]`,
	},
	{
		"of two windows that overlap, the smaller has only its own steps",
		"a.x \n a.y dependsOn:a.x \n a.z dependsOn:a.y \n a.inner duringDelete:a.y \n a.outer duringDelete:a.x duringDelete:a.z", "a.inner \n a.outer",
		`hold a.outer
		delete a.z
		hold a.inner
		delete a.y
		restore a.inner
		delete a.x
		restore a.outer`,
	},
	{
		"a former dependent lets go before a delete-first replacement",
		"a.x \n a.y reads:a.x", "a.x generation:2 \n a.y",
		"update a.y, replace a.x",
	},
	{
		"a controller outlasts its ingresses by its wait",
		"net.controller beforeDelete \n web.ingress dependsOn:net.controller forEach key:1 key:2", "",
		"delete web.ingress[2], delete web.ingress[1] | beforeDelete net.controller | delete net.controller",
	},
	{
		"waits around a create", "", "a.x beforeCreate afterCreate \n a.y dependsOn:a.x",
		"beforeCreate a.x, create a.x, afterCreate a.x, create a.y",
	},
	{
		"a cycle through a late property", "", "a.account late:a.role \n a.role reads:a.account \n a.job dependsOn:a.account",
		`create a.account, create a.role
		late a.account, create a.job`,
	},
	{
		"a lookup sees a removal",
		"a.x forEach key:1 key:2 \n a.y lookup:a.x", "a.x forEach key:1 \n a.y lookup:a.x",
		`delete a.x[2]
		update a.y`,
	},
	{
		"a dependent that is replaced anyway goes before what it depends on",
		"a.x \n a.y dependsOn:a.x", "a.x generation:2 \n a.y dependsOn:a.x generation:2",
		`delete a.y
		replace a.x, create a.y`,
	},
	{
		"two replacements that share a dependent",
		"a.x \n a.y \n a.z boundToID:a.x boundToID:a.y", "a.x generation:2 \n a.y generation:2 \n a.z boundToID:a.x boundToID:a.y",
		"replace a.x, replace a.y, replace a.z",
	},
}

func edit(before, after string) oracle.Scenario {
	return oracle.Parse(before + "\napply\n" + after + "\napply")
}

func trimLines(text string) string { return strings.ReplaceAll(text, "\t", "") }

func TestExamples(t *testing.T) {
	for _, example := range examples {
		t.Run(example.name, func(t *testing.T) {
			var got string
			if err := play(edit(example.before, example.after), 1, func(in *Input, s *Schedule) error {
				got = outline(s)
				return inspectSchedule(in, s)
			}); err != nil {
				t.Error(err)
			}
			if got != trimLines(example.want) {
				t.Errorf("got:\n%s\nwant:\n%s", got, trimLines(example.want))
			}
		})
	}
}

func TestRegressions(t *testing.T) {
	for name, text := range oracle.Regressions() {
		for seed := range uint64(5) {
			if err := play(oracle.Parse(text), seed, inspectSchedule); err != nil {
				t.Errorf("%s: %v", name, err)
				break
			}
		}
	}
}

func TestContradictionIsAPathWithReasons(t *testing.T) {
	scenario := edit("a.disk deleteEarly \n b.mount dependsOn:a.disk \n a.app reads:b.mount", "a.app")
	world := &oracle.World{}
	if err := playApply(world, scenario[0].Platform, rand.New(rand.NewPCG(1, 1)), noInspection); err != nil {
		t.Fatal(err)
	}
	program, err := compile(scenario[1].Platform)
	if err != nil {
		t.Fatal(err)
	}
	p := newPreview(world, scenario[1].Platform, program)
	_, err = Cut(&p.Input)
	problems, _ := errors.AsType[diag.List](err)
	if len(problems) != 1 || problems[0].Code != codeContradiction || problems[0].At.File != "components/a.yaml" {
		t.Fatalf("got %v, want one contradiction, in components/a.yaml", err)
	}
	var path []string
	for _, note := range problems[0].Notes {
		path = append(path, note.Message)
	}
	want := []string{
		"update a.app comes before delete b.mount: " + because["removed"],
		"delete b.mount comes before delete a.disk: " + because["removed"],
		"delete a.disk comes before the end of the early deletes of a: deleteEarly",
		"the end of the early deletes of a comes before update a.app: deleteEarly",
	}
	if !slices.Equal(path, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(path, "\n"), strings.Join(want, "\n"))
	}
	if !world.Contradicts(p.round(nil)) {
		t.Error("the oracle finds no contradiction")
	}
}

// TestOracleMissesNoRule switches off one rule at a time. The oracle must then find fault with a log.
func TestOracleMissesNoRule(t *testing.T) {
	witnesses := map[string]struct{ before, after, complaint string }{
		"dependencies": {"a.gone deleteEarly", "a.x \n b.y readsID:a.x \n c.x late:c.y \n c.y", "loss"},
		"late":         {"", "a.x late:a.y \n a.y reads:a.x", "stale"},
		"teardown":     {"a.x \n a.y dependsOn:a.x", "", "teardown"},
		"release":      {"a.x \n a.gone dependsOn:a.x \n a.y reads:a.gone", "a.x generation:2 \n a.y", "release"},
		"deleteEarly":  {"a.gone deleteEarly \n a.x", "a.x version:2", "deleteEarly"},
		"lookups":      {"a.x forEach key:1 key:2", "a.x forEach key:1 \n a.y lookup:a.x", "lookups"},
		"during":       {vm + " key:root key:a", vm + " key:root", "during"},
		"createWaits":  {"", "a.x afterCreate \n a.y dependsOn:a.x", "afterCreate"},
		"deleteWaits":  {"a.x beforeDelete", "", "beforeDelete"},
		"serial":       {"", "a.x serial forEach key:1 key:2", "serial"},
		"cascades": {
			"a.x \n a.y \n a.z boundToID:a.x boundToID:a.y", "a.x generation:2 \n a.y generation:2 \n a.z boundToID:a.x boundToID:a.y", "teardown",
		},
	}
	all := rules
	defer func() { rules = all }()
	for i, off := range all {
		if off.name == "rolling" {
			continue // The oracle's platforms have no such key. rolling_test.go and the scripts test it.
		}
		witness := witnesses[off.name]
		verdict := func() (err error) {
			for seed := uint64(0); seed < 10 && err == nil; seed++ {
				err = play(edit(witness.before, witness.after), seed, noInspection)
			}
			return err
		}
		if rules = all; verdict() != nil {
			t.Errorf("with the rule %s: %v", off.name, verdict())
		}
		if rules = slices.Delete(slices.Clone(all), i, i+1); verdict() == nil || ruleOf(verdict()) != witness.complaint {
			t.Errorf("without the rule %s, the oracle should complain of %q, and says: %v", off.name, witness.complaint, verdict())
		}
	}
}

// TestInheritedHoldEndsFirst has a holder that an earlier apply left held.
func TestInheritedHoldEndsFirst(t *testing.T) {
	scenario := edit(
		"a.x \n a.power duringDelete:a.x \n b.image \n b.power dependsOn:b.image \n c.other",
		"a.power \n b.image version:2 \n b.power dependsOn:b.image \n c.other version:2",
	)
	world, random := &oracle.World{}, rand.New(rand.NewPCG(1, 1))
	if err := playApply(world, scenario[0].Platform, random, noInspection); err != nil {
		t.Fatal(err)
	}
	world.Live("b.power").State = oracle.Held
	const want = `update b.image, restore b.power
		update c.other
		hold a.power
		delete a.x
		restore a.power`
	if err := playApply(world, scenario[1].Platform, random, func(_ *Input, s *Schedule) error {
		if got := outline(s); got != trimLines(want) {
			t.Errorf("got:\n%s\nwant:\n%s", got, trimLines(want))
		}
		return nil
	}); err != nil {
		t.Error(err)
	}
}
