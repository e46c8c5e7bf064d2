package order

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/testing/oracle"
)

// play takes a world through a scenario, and lets the oracle judge each round. inspect sees each schedule.
func play(scenario oracle.Scenario, seed uint64, inspect func(*Input, *Schedule) error) error {
	world, random := &oracle.World{}, rand.New(rand.NewPCG(seed, 1))
	for i, edit := range scenario {
		if edit.Interrupt > 0 {
			leaveHeld(world, edit.Platform)
		}
		if err := playApply(world, edit.Platform, random, inspect); err != nil {
			return fmt.Errorf("%w\nin apply %d", err, i+1)
		}
	}
	return nil
}

// leaveHeld makes the world what a crash would leave: each holder that stays is held.
func leaveHeld(world *oracle.World, next oracle.Platform) {
	for _, o := range world.Objects {
		stays := slices.Contains(next.Instances(oracle.ResourceOf(o.Address)), o.Address)
		if stays && len(o.Specs[0].Arguments(oracle.ResourceOf(o.Address), oracle.DuringCreate, oracle.DuringUpdate, oracle.DuringDelete)) > 0 {
			o.State = oracle.Held
		}
	}
}

func playApply(world *oracle.World, platform oracle.Platform, random *rand.Rand, inspect func(*Input, *Schedule) error) error {
	program, err := compile(platform)
	if err != nil {
		return fmt.Errorf("compile: %w", err)
	}
	for range len(platform) + 2 {
		p := newPreview(world, platform, program)
		schedule, err := Cut(&p.Input)
		if _, refused := errors.AsType[diag.List](err); refused && world.Contradicts(p.round(nil)) {
			return nil
		} else if err != nil {
			return fmt.Errorf("refusal: the rules can be kept: %w", err)
		}
		round := p.round(schedule.Postponed)
		if round.Log, err = simulate(p, schedule, random); err == nil {
			err = errors.Join(world.Judge(round), inspect(&p.Input, schedule))
		}
		if err == nil && len(p.Deferred) == 0 {
			err = world.Converged(platform)
		}
		if err != nil {
			return fmt.Errorf("%w\nplan: %v\n%s\n%s", err, round.Changes, outline(schedule), oracle.Describe(round.Log))
		}
		if len(p.Deferred) == 0 {
			return nil
		}
	}
	return errors.New("rounds: there is no end to them")
}

// outline writes a line for each run of the engine, with a bar between waves.
func outline(s *Schedule) string {
	verbs := map[Kind]string{Hold: "hold", Restore: "restore", Late: "late", BeforeCreate: "beforeCreate", AfterCreate: "afterCreate", BeforeDelete: "beforeDelete"}
	var lines []string
	line := func(groups ...[]Step) {
		var texts []string
		for _, steps := range groups {
			var words []string
			for _, step := range steps {
				verb, special := verbs[step.Kind]
				if !special {
					verb = string(step.Action)
				}
				words = append(words, verb+" "+step.Address)
			}
			texts = append(texts, strings.Join(words, ", "))
		}
		if text := strings.Join(texts, " | "); text != "" {
			lines = append(lines, text)
		}
	}
	for _, phase := range s.Phases {
		line(phase.Holds)
		line(phase.Changes)
		line(phase.Deletes...)
	}
	return strings.Join(lines, "\n")
}

func noInspection(*Input, *Schedule) error { return nil }

func inspectSchedule(in *Input, s *Schedule) error {
	if again, _ := Cut(in); !reflect.DeepEqual(s, again) {
		return errors.New("determinism: a second cut differs")
	}
	return errors.Join(checkEachChangeOnce(in, s), checkFewestPhases(in, s))
}

func checkEachChangeOnce(in *Input, s *Schedule) error {
	applies, removes := map[int]int{}, map[int]int{}
	for _, phase := range s.Phases {
		for _, step := range phase.Steps() {
			if step.Kind == Remove {
				removes[step.Changes[0]]++
			} else if step.Action != plan.Wait && len(step.Changes) > 0 {
				applies[step.Changes[0]]++
			}
		}
	}
	for i, c := range in.Changes {
		apart := c.Action == plan.Delete || c.Action == plan.Replace && (!c.DeleteFirst || s.Split[i])
		if applies[i] > 1 || removes[i] > 1 || (applies[i] == 0) != (c.Action == plan.Delete) || (removes[i] == 1) != (apart && !s.Postponed[i]) {
			return fmt.Errorf("once: %s %s is applied %d times and removed %d times", c.Action, c.Address, applies[i], removes[i])
		}
	}
	return nil
}

// checkFewestPhases tries, on a small case, every way to fill fewer phases with any subset of what may run in each.
func checkFewestPhases(in *Input, s *Schedule) error {
	c, err := arrange(in)
	if err == nil && len(c.windows) > 0 {
		return nil // Short outages come first, and the oracle judges those.
	}
	bit := map[int]int{}
	for v := 0; err == nil && v < len(c.vertices); v++ {
		if len(c.vertices[v].steps) > 0 {
			bit[v] = 1 << len(bit)
		}
	}
	if err != nil || len(bit) > 6 {
		return err
	}
	frontier := map[string][]int{"": make([]int, len(c.vertices))}
	for phase := 1; phase < len(s.Phases); phase++ {
		next := map[string][]int{}
		for _, from := range frontier {
			for choice := range 3 << len(bit) {
				to := fill(c, from, phase, runKind(choice%3), func(v int) bool { return choice/3&bit[v] == bit[v] })
				if !slices.Contains(to, 0) {
					return fmt.Errorf("fewest: %d phases would do", phase)
				}
				key := make([]byte, len(to))
				for v := range to {
					key[v] = byte(min(to[v], 1))
				}
				next[string(key)] = to
			}
		}
		frontier = next
	}
	return nil
}

// fill adds a phase of the chosen vertices. Deletes come last, unless something that is no delete is stuck without them.
func fill(c *cutter, from []int, phase int, kind runKind, chosen func(v int) bool) []int {
	pass := func(at []int, kind runKind, allowed func(v int) bool) (steps int) {
		for _, v := range c.sorted {
			if at[v] == 0 && c.vertices[v].run == kind && allowed(v) &&
				!slices.ContainsFunc(c.incoming[v], func(e edge) bool { return at[e.From] == 0 || e.strict && at[e.From] == phase }) {
				at[v], steps = phase, steps+len(c.vertices[v].steps)
			}
		}
		return steps
	}
	to := slices.Clone(from)
	if kind != deleting {
		pass(to, kind, chosen)
	}
	left := func(kind runKind) bool {
		return slices.ContainsFunc(c.sorted, func(v int) bool { return to[v] == 0 && c.vertices[v].run == kind })
	}
	if last := !left(changing) && !left(holding); kind == deleting || kind == changing && !left(changing) {
		stuck := pass(slices.Clone(to), changing, func(int) bool { return true }) == 0
		pass(to, deleting, func(v int) bool {
			return chosen(v) && (last || c.urgent[v] || c.needed[v] && (stuck || len(c.vertices[v].steps) == 0))
		})
	}
	return to
}

func numberFromEnv(name string, otherwise uint64) uint64 {
	if n, err := strconv.ParseUint(os.Getenv(name), 10, 64); err == nil {
		return n
	}
	return otherwise
}

func ruleOf(err error) string {
	if err == nil {
		return ""
	}
	rule, _, _ := strings.Cut(err.Error(), ":")
	return rule
}

// TestRandomScenarios has five applies in each case. PLATC_PROPERTY_CASES sets the number of
// seeds, and PLATC_PROPERTY_SEED the first.
func TestRandomScenarios(t *testing.T) {
	first, cases := numberFromEnv("PLATC_PROPERTY_SEED", 1), numberFromEnv("PLATC_PROPERTY_CASES", 800)
	const shards = 4
	for shard := range uint64(shards) {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			var reported []string
			for seed := first + shard; seed < first+cases; seed += shards {
				scenario := oracle.Generate(seed)
				err := play(scenario, seed, inspectSchedule)
				if err == nil || slices.Contains(reported, ruleOf(err)) {
					continue
				}
				scenario = oracle.Shrink(scenario, func(smaller oracle.Scenario) bool {
					for try := range uint64(4) {
						if failed := play(smaller, seed+try, inspectSchedule); ruleOf(failed) == ruleOf(err) {
							err = failed
							return true
						}
					}
					return false
				})
				reported = append(reported, ruleOf(err))
				t.Errorf("seed %d: %v\n%s", seed, err, scenario)
			}
		})
	}
}
