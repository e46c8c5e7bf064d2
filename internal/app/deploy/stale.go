package deploy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/plan"
)

// minDigest is the shortest start of a digest that approves a plan.
const minDigest = 12

const staleHelp = "\n  help: review the new plan, and approve that"

// Stale gives a *RefusedError unless the plan is the approved one. With the saved plan it can say more of what differs.
func Stale(approved string, saved, now *plan.Stack) error {
	var differences []string
	switch starts := strings.HasPrefix(now.Digest, approved); {
	case starts && len(approved) >= minDigest:
		// The digest vouches for what runs, and not for the rest of the file, which is what its reviewer saw.
		if differences = changeDifferences(saved, now); len(differences) == 0 {
			return nil
		}
		return Stalef("%s: the saved plan has the right digest, but lists other changes%s%s", now.Stack, listed(differences), staleHelp)
	case approved == "" && saved != nil:
		return Stalef("%s: the saved file has no plan of this stack: it failed, or the file is a report of drift%s", now.Stack, staleHelp)
	case starts && saved == nil:
		return Refusef("%s: %q is too short to approve a plan\n  help: give the whole digest, or at least its first %d characters", now.Stack, approved, minDigest)
	case saved != nil && len(saved.Basis) > 0:
		differences = append(basisDifferences(saved.Basis, now.Basis), changeDifferences(saved, now)...)
	default:
		for _, part := range plan.Differences(approved, now.Digest) {
			differences = append(differences, string(part))
		}
		if len(differences) == 0 && len(approved) == len(now.Digest) {
			differences = []string{"most likely the platform's settings, or the changes that the providers find"}
		}
	}
	return Stalef("%s: the plan has changed since it was approved (its digest is %s, not %s)%s%s", now.Stack, now.Digest, approved, listed(differences), staleHelp)
}

func listed(differences []string) (text string) {
	const most = 20
	for i, difference := range differences {
		if i == most {
			return text + fmt.Sprintf("\n  and %d more", len(differences)-most)
		}
		text += "\n  differs: " + difference
	}
	return text
}

// differingKeys are sorted.
func differingKeys(a, b map[string]string) []string {
	keys := distinct(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	return slices.DeleteFunc(keys, func(key string) bool { return a[key] == b[key] })
}

// basisDifferences names the spec, and the changes, only where nothing more exact accounts for them.
func basisDifferences(saved, now map[string]string) (differences []string) {
	keys := differingKeys(saved, now)
	for _, key := range keys {
		switch key {
		case keyState:
			differences = append(differences, string(plan.PartState))
		case keyWaits:
			differences = append(differences, string(plan.PartWaits))
		case keyDrift:
			differences = append(differences, "what has changed outside platc")
		case keySpec, keyChanges:
		default:
			differences = append(differences, key)
		}
	}
	switch {
	case len(differences) > 0:
		return differences
	case slices.Contains(keys, keySpec):
		return []string{"the spec"}
	default:
		return []string{"the changes that the providers find"}
	}
}

// changeDifferences are the addresses to which the two plans do different things.
func changeDifferences(saved, now *plan.Stack) (differences []string) {
	if saved == nil {
		return nil
	}
	then, current := actionsOf(saved), actionsOf(now)
	for _, address := range differingKeys(then, current) {
		switch {
		case then[address] == "":
			differences = append(differences, fmt.Sprintf("%s %s is new", current[address], address))
		case current[address] == "":
			differences = append(differences, fmt.Sprintf("%s %s is gone", then[address], address))
		default:
			differences = append(differences, fmt.Sprintf("%s %s is now %s", then[address], address, current[address]))
		}
	}
	return differences
}

// actionsOf has two actions for an address whose old object is still to be deleted.
func actionsOf(s *plan.Stack) map[string]string {
	actions := map[string]string{}
	for _, component := range s.Components {
		for _, change := range component.Changes {
			all := append(strings.Fields(actions[change.Address]), string(change.Action))
			actions[change.Address] = strings.Join(distinct(all), " ")
		}
	}
	return actions
}
