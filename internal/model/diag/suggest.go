package diag

import (
	"strings"

	"github.com/agext/levenshtein"
)

// Closest finds the candidate that word most likely misspells.
func Closest(word string, candidates []string) (string, bool) {
	best, limit := "", max(2, (len(word)+2)/3)
	for _, candidate := range candidates {
		distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil)
		if distance >= len(word) && distance > 0 {
			continue
		}
		if distance < limit || distance == limit && (best == "" || candidate < best) {
			best, limit = candidate, distance
		}
	}
	return best, best != ""
}
