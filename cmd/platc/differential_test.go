// The differential tests play random histories of edits on real providers, and compare what platc leaves on the
// server with a second opinion: OpenTofu's for PostgreSQL, and a model's for Kubernetes. A history is a first apply
// and a few steps. A step is a few edits, to the spec or by hand, and then one apply. This file has what both share.

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/platc/platc/internal/testing/testbed"
)

const (
	stepsInAHistory = 4 // after the first apply
	mostEditsInStep = 3
)

// fields is a map in a YAML or JSON document.
type fields = map[string]any

// history is one seed's run: a sandbox, and the story of what has been played in it.
type history struct {
	*sandbox
	seed   uint64
	random *rand.Rand
	counts *tally
	steps  int
	story  strings.Builder
	// specs and output are kept for the report of a failure: every platform.yaml so far, and what platc last printed.
	specs  []string
	output string
}

// forEachSeed plays histories as parallel subtests. PLATC_DIFFERENTIAL_CASES sets the number of seeds, and
// PLATC_DIFFERENTIAL_SEED the first. With -v it counts the edits that were played.
func forEachSeed(t *testing.T, play func(*testing.T, *history)) {
	first, cases := numberFromEnv("PLATC_DIFFERENTIAL_SEED", 1), numberFromEnv("PLATC_DIFFERENTIAL_CASES", 3)
	counts, test := newTally(t), t.Name()
	path := "PATH=" + os.Getenv("PATH") + string(os.PathListSeparator) + testbed.BinDir(t)
	for seed := first; seed < first+cases; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			h := &history{sandbox: newSandbox(t), seed: seed, random: rand.New(rand.NewPCG(seed, 0)), counts: counts}
			h.env = append(h.env, path)
			t.Cleanup(func() {
				if t.Failed() {
					t.Log(h.report(test))
				}
			})
			play(t, h)
		})
	}
}

// begin notes that the next step is being played.
func (h *history) begin(edits []edit) {
	fmt.Fprintf(&h.story, "step %d\n", h.steps)
	for _, e := range edits {
		fmt.Fprintf(&h.story, "  %s: %s\n", e.kind, e.detail)
		if h.steps > 0 {
			h.counts.add(e.kind)
		}
	}
	h.steps++
}

// apply gives the one user these providers and components, applies that, and returns the plan that was shown.
func (h *history) apply(providers, components fields, order []string, flags ...string) (shown string) {
	h.t.Helper()
	spec, err := yaml.Marshal(fields{
		"stages": []string{"dev"}, "users": fields{"u": fields{"components": order}},
		"providers": providers, "components": components,
	})
	if err != nil {
		h.t.Fatal(err)
	}
	h.write("platform.yaml", string(spec))
	h.specs, h.output = append(h.specs, string(spec)), ""
	stdout, stderr := h.exits(0, append([]string{"apply", "u/dev", "--yes"}, flags...)...)
	h.output = stdout + stderr
	return stdout
}

func (h *history) report(test string) string {
	text := fmt.Sprintf("seed %d failed in the last of these steps:\n%s\n%s\n", h.seed, &h.story, h.output)
	for step := max(0, len(h.specs)-2); step < len(h.specs); step++ {
		text += fmt.Sprintf("# platform.yaml of step %d\n%s\n", step, h.specs[step])
	}
	return text + fmt.Sprintf("To play it again: PLATC_DIFFERENTIAL_SEED=%d PLATC_DIFFERENTIAL_CASES=1 go test ./cmd/platc -run %s", h.seed, test)
}

// An edit is one thing that a step did, in words.
type edit struct{ kind, detail string }

// A draft is a step that is being made up.
type draft[D any] interface {
	clone() D
	// valid reports whether the step has exactly one right outcome, and so can be judged.
	valid() bool
}

// An editKind makes one random edit to a draft and describes it, or returns "" where it finds nothing to edit.
// It need not care whether the result is valid. Kinds are drawn in proportion to their weights.
type editKind[D any] struct {
	name   string
	weight int
	make   func(D) string
}

// drawEdits adds n edits to a draft. Each is tried on a copy, which is dropped unless it is valid.
func drawEdits[D draft[D]](random *rand.Rand, step D, n int, kinds ...editKind[D]) (D, []edit) {
	var urn []editKind[D]
	for _, kind := range kinds {
		urn = append(urn, slices.Repeat([]editKind[D]{kind}, kind.weight)...)
	}
	var edits []edit
	for tries := 0; len(edits) < n && tries < 100*n; tries++ {
		kind, edited := oneOf(random, urn...), step.clone()
		if detail := kind.make(edited); detail != "" && edited.valid() {
			step, edits = edited, append(edits, edit{kind.name, detail})
		}
	}
	return step, edits
}

func oneOf[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

// anyWhere points at a random one of the items that fit, or is nil if none does.
func anyWhere[T any](random *rand.Rand, items []T, fits func(T) bool) *T {
	for _, i := range random.Perm(len(items)) {
		if fits(items[i]) {
			return &items[i]
		}
	}
	return nil
}
