package property

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/redact"
	"github.com/platc/platc/internal/model/value"
)

// minLeak is the length below which text that matches a secret is taken for chance.
const minLeak = 8

// MarkLeaks marks as secret each string that holds a secret of one of the filters.
func MarkLeaks(v value.Value, filters ...*redact.Filter) value.Value {
	if v.IsSecret() {
		return v
	}
	if v.Kind() != value.KindString {
		return eachPart(v, func(part value.Value) value.Value { return MarkLeaks(part, filters...) })
	}
	for _, filter := range filters {
		if text := v.Text(); len(text) >= minLeak && filter.Text(text) != text {
			return v.Secret()
		}
	}
	return v
}

// Repeats reports whether a text is the secret, or holds it and the secret is too long for that to be chance.
func Repeats(text, secret string) bool {
	return secret != "" && text == secret || len(secret) >= minLeak && strings.Contains(text, secret)
}

// MarkRepeats marks as secret each string that repeats one of these.
func MarkRepeats(v value.Value, secrets ...string) value.Value {
	return v.Rewritten(func(part value.Value) value.Value {
		repeats := func(secret string) bool { return Repeats(part.Text(), secret) }
		return part.Marked(value.Marks{Secret: part.Kind() == value.KindString && slices.ContainsFunc(secrets, repeats)})
	})
}

// IDRepeatsSecret reports whether an object's id repeats a secret text among its properties. A list or map that is
// secret as a whole does not count: providers mark all of one for a single secret in it, the object's name included.
func IDRepeatsSecret(id string, properties value.Value) (repeats bool) {
	if !properties.Holds(value.Value.IsSecret) {
		return false
	}
	properties.Visit(func(_ value.Path, part value.Value) bool {
		repeats = repeats || part.IsSecret() && part.Kind() == value.KindString && Repeats(id, part.Text())
		return !part.IsSecret()
	})
	return repeats
}

// Narrow undoes what a provider does to a list that it was sent with one secret in it: it marks the whole list,
// which would hide a container's image for the sake of a password. Only what was sent plain becomes plain again.
func Narrow(v, sent value.Value) value.Value {
	switch {
	case sent.IsSecret() || v.Kind() != sent.Kind() || !sent.AllMarks().Secret:
		return v
	case v.Kind() == value.KindList && v.IsSecret():
		if plain := (plainLeaves{}); plain.gather(sent) {
			return plain.unmark(v.Unmarked()).Marked(value.Marks{Sources: v.Marks().Sources})
		}
	case v.Kind() == value.KindMap && !v.IsSecret():
		for key, field := range v.Unordered() {
			if part, given := sent.Field(key); given && field.AllMarks().Secret {
				v = v.With(value.Path{}.Child(key), Narrow(field, part))
			}
		}
	}
	return v
}

// plainLeaves are the scalars of a value, and whether each is plain wherever it occurs. They are
// known by content and not by place, since items shift and some providers sort them.
type plainLeaves map[leaf]bool

type leaf struct {
	kind value.Kind
	text string
}

// gather is false if the value has a secret list or map, of which the very structure must stay hidden.
func (p plainLeaves) gather(v value.Value) bool {
	if !hasParts(v) {
		key := leaf{v.Kind(), v.Text()}
		plain, seen := p[key]
		p[key] = (plain || !seen) && !v.IsSecret()
		return true
	}
	ok := !v.IsSecret()
	eachPart(v, func(part value.Value) value.Value {
		ok = ok && p.gather(part)
		return part
	})
	return ok
}

func (p plainLeaves) unmark(v value.Value) value.Value {
	switch {
	case hasParts(v):
		return eachPart(v, p.unmark)
	case p[leaf{v.Kind(), v.Text()}]:
		return v
	default:
		return v.Secret()
	}
}

func hasParts(v value.Value) bool { return v.Kind() == value.KindList || v.Kind() == value.KindMap }

// eachPart rebuilds a list, or a map of which all keys are known, from what change makes of its parts.
func eachPart(v value.Value, change func(value.Value) value.Value) value.Value {
	if v.IsOpen() {
		return v
	}
	return v.Rebuilt(func(_ value.Segment, part value.Value) value.Value { return change(part) })
}
