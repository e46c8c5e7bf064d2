package diag

import (
	"strings"
	"unicode/utf8"

	"github.com/agext/levenshtein"
)

// longestName is more than anyone types.
const longestName = 256

// Suggest is the help for a word that is not among the candidates.
func Suggest(word string, candidates []string, otherwise string) string {
	if closest, ok := Closest(word, candidates); ok {
		return "did you mean `" + closest + "`?"
	}
	return otherwise
}

// Closest finds the candidate that word most likely misspells.
func Closest(word string, candidates []string) (string, bool) {
	best, limit := "", max(2, (len(word)+2)/3)
	lower, length := strings.ToLower(word), utf8.RuneCountInString(word)
	for _, candidate := range candidates {
		// The distance takes time by the product of the lengths, and is at least their difference.
		if other := utf8.RuneCountInString(candidate); max(length-other, other-length) > limit || length > longestName {
			continue
		}
		distance := levenshtein.Distance(lower, strings.ToLower(candidate), nil)
		if distance >= len(word) && distance > 0 {
			continue
		}
		if distance < limit || distance == limit && (best == "" || candidate < best) {
			best, limit = candidate, distance
		}
	}
	return best, best != ""
}
