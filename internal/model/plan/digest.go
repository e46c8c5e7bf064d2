package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Part is one kind of thing that a plan rests on, in the words of a refusal.
type Part string

// The parts of which a digest has a hint.
const (
	PartStacks      Part = "the choice of stacks, whether they are destroyed, or --only, --except, --replace or --forget"
	PartState       Part = "the stack's state"
	PartDefinitions Part = "a component's definition"
	PartInputs      Part = "an order, param, var, file or environment variable"
	PartSecrets     Part = "a secret"
	PartLookups     Part = "the result of a lookup"
	PartWaits       Part = "a wait"
)

// A digest is a hash of all that the plan rests on, then a short hint for each part,
// so that a plan that is approved by digest alone can still say what has changed.
// This file has its form. What goes into it is chosen in internal/app/deploy/digest.go.
const (
	coreWidth   = 18
	digestWidth = 34
)

type hint struct {
	part     Part
	from, to int
}

var hints = []hint{
	{PartStacks, 18, 20}, {PartState, 20, 24}, {PartDefinitions, 24, 26}, {PartInputs, 26, 28},
	{PartSecrets, 28, 30}, {PartLookups, 30, 32}, {PartWaits, 32, digestWidth},
}

// Hash is a digest of a list of texts.
func Hash(texts ...string) string {
	sum := sha256.New()
	for _, text := range texts {
		_, _ = fmt.Fprintf(sum, "%d:%s", len(text), text)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// Seal makes a digest from a hash of the whole, and from the texts that stand for each part.
func Seal(whole string, parts map[Part][]string) string {
	digest := whole[:coreWidth]
	for i, h := range hints {
		digest += Hash(append([]string{fmt.Sprint(i)}, parts[h.part]...)...)[:h.to-h.from]
	}
	return digest
}

// Differences are the parts in which two digests are sure to differ. A hint is short, so it may miss one.
func Differences(a, b string) (parts []Part) {
	if len(a) != digestWidth || len(b) != digestWidth {
		return nil
	}
	for _, h := range hints {
		if a[h.from:h.to] != b[h.from:h.to] {
			parts = append(parts, h.part)
		}
	}
	// Other stacks differ in everything.
	if slices.Contains(parts, PartStacks) {
		return parts[:1]
	}
	return parts
}

// jointHints gives the hints of all stacks, in a fixed order. It is nil if any stack has none, as one that failed.
func jointHints(stacks []*Stack) map[Part][]string {
	var parts map[Part][]string
	for _, stack := range stacks {
		if len(stack.Digest) != digestWidth {
			return nil
		}
		if parts == nil {
			parts = map[Part][]string{}
		}
		for _, h := range hints {
			parts[h.part] = append(parts[h.part], stack.Stack+" "+stack.Digest[h.from:h.to])
		}
	}
	for _, texts := range parts {
		slices.Sort(texts)
	}
	return parts
}
