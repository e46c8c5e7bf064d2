package importing

import (
	"regexp"
	"slices"
	"strings"

	"github.com/platc/platc/backends/pulumi/internal/preview"
)

// label is what a program calls an object, in words, so that db_password, dbPassword and db-password are alike.
type label struct {
	// own is the name, and all has the key and the names of what is around it too.
	own, all []string
	// provider is the name of its provider.
	provider string
	key      string
	keyed    bool
}

// A hash is one word, or its digits would pass for keys.
var word = regexp.MustCompile(`\b[0-9a-f]{8,}\b|\p{Lu}?\p{Ll}+|\p{L}+|\p{N}+`)

func wordsOf(texts ...string) []string {
	found := word.FindAllString(strings.Join(texts, " "), -1)
	for i := range found {
		found[i] = strings.ToLower(found[i])
	}
	return found
}

func labelOf(e *entry) label {
	return label{
		own: wordsOf(e.name), all: wordsOf(append([]string{e.name, e.key}, e.parents...)...),
		provider: strings.Join(wordsOf(e.provider), " "), key: e.key, keyed: e.keyed,
	}
}

func labelOfVacancy(v *preview.Vacancy) label {
	owner := v.Owner
	l := label{own: wordsOf(owner.Member()), provider: strings.Join(wordsOf(v.Provider.Owner.Member()), " "), key: owner.Key, keyed: owner.Keyed}
	if v.Child { // Packages name children after their parent.
		l.own, l.keyed = wordsOf(strings.TrimPrefix(v.URN.Name(), v.OwnerName)), false
	}
	l.all = slices.Concat(l.own, wordsOf(owner.Component, owner.Name, owner.Key))
	return l
}

// clues is a set of things that two labels have in common. Most bits stand for a word of one of the two, by position.
type clues uint64

const (
	sameOwnName clues = 1 << iota
	sameKey
	sameProvider
	sameConfig
	firstWord
)

// includes reports whether the set has all that the other has.
func (c clues) includes(other clues) bool { return c&other == other }

// shared has a bit for each word of this label that the other has too. Those of the type say nothing, as in db-password.
func (l label) shared(other label, ofType []string) (found clues) {
	for i, w := range l.all {
		if slices.Contains(other.all, w) && !slices.Contains(ofType, w) {
			found |= firstWord << i
		}
	}
	if len(l.own) > 0 && slices.Equal(l.own, other.own) {
		found |= sameOwnName
	}
	if l.keyed && other.keyed && l.key == other.key {
		found |= sameKey
	}
	if l.provider != "" && l.provider == other.provider {
		found |= sameProvider
	}
	return found
}

// rekeyed reports whether both have a key, and not the same.
func (l label) rekeyed(other label) bool { return l.keyed && other.keyed && l.key != other.key }

// keyNotIn reports whether only this one has a key, and the other's names lack it. Pulumi programs put keys in names.
func (l label) keyNotIn(other label) bool {
	return l.keyed && !other.keyed && slices.ContainsFunc(wordsOf(l.key), func(w string) bool { return !slices.Contains(other.all, w) })
}

// within reports whether the other label, or the type, has every word of this one's name.
func (l label) within(other label, ofType []string) bool {
	return !slices.ContainsFunc(l.own, func(w string) bool { return !slices.Contains(other.all, w) && !slices.Contains(ofType, w) })
}
