package spec

import (
	"slices"
	"strconv"
	"strings"

	"github.com/platc/platc/internal/model/diag"
)

// reader turns Nodes into definitions. It goes on after a mistake, with what it could read.
// Its methods take a Field so that they can name the key; one that was left out has no Value.
type reader struct {
	problems diag.List
}

func (r *reader) report(d diag.Diagnostic) { r.problems.Add(d) }

// wrong reports a value of the wrong form, unless something was already said of it.
func (r *reader) wrong(f Field, want, example string) {
	if f.Value.refused {
		return
	}
	at := f.Value.At
	if f.Value.isNull() && f.At.Line != 0 {
		at = f.At
	}
	r.report(diag.Errorf(at, codeBadValue, "%s must be %s, and this is %s", quote(f.Text), want, f.Value.describe()).Helpf("%s", example))
}

// quote shows a user's word in a message, briefly and with nothing invisible in it.
func quote(word string) string {
	const most = 60
	if len(word) > most {
		word = strings.ToValidUTF8(word[:most], "") + "…"
	}
	if escaped := strconv.Quote(word); word == "" || escaped[1:len(escaped)-1] != word {
		return escaped
	}
	return "`" + word + "`"
}

// entries are the fields of a map whose keys are the user's own. An empty value is an empty map.
func (r *reader) entries(f Field) []Field {
	if f.Value.isNull() {
		return nil
	}
	if f.Value.Kind != Map {
		r.wrong(f, "a map", "write lines of `name: value` under it, indented and without dashes")
	}
	return f.Value.Fields
}

// items are the items of a list, each under the list's key. Anything else is a list of one.
func items(f Field) []Field {
	if f.Value.isNull() {
		return nil
	}
	if f.Value.Kind != List {
		return []Field{f}
	}
	fields := make([]Field, len(f.Value.Items))
	for i, item := range f.Value.Items {
		fields[i] = Field{Name{f.Text, item.At}, item}
	}
	return fields
}

// each reads every field.
func each[T any](fields []Field, read func(Field) T) []T {
	var out []T
	for _, f := range fields {
		out = append(out, read(f))
	}
	return out
}

// object is a map with a fixed set of keys. The set is whatever is taken from it,
// so no key can be accepted and then ignored.
type object struct {
	r    *reader
	self Field
	what string
	// hint is the advice for an unknown key that resembles no known one.
	hint string
	// topLevel allows x- keys.
	topLevel bool

	known   []string
	missing []requirement
}

type requirement struct {
	keys    []string
	example string
}

func (r *reader) object(f Field, what string) *object {
	return &object{r: r, self: f, what: what}
}

func (o *object) take(key string) Field {
	o.known = append(o.known, key)
	if o.self.Value != nil {
		for _, field := range o.self.Value.Fields {
			if field.Text == key {
				return field
			}
		}
	}
	return Field{}
}

func (o *object) has(key string) bool { return o.self.Value.Get(key) != nil }

// require asks for at least one of the keys.
func (o *object) require(example string, keys ...string) {
	if !slices.ContainsFunc(keys, o.has) {
		o.missing = append(o.missing, requirement{keys, example})
	}
}

// close reports the keys that nobody took, and the required ones that are missing.
func (o *object) close() {
	n := o.self.Value
	switch {
	case n == nil:
		return
	case n.Kind != Map && !n.isNull():
		o.r.wrong(o.self, "a map", o.keysHelp())
		return
	}
	var meant []string
	for _, field := range n.Fields {
		if slices.Contains(o.known, field.Text) || o.topLevel && strings.HasPrefix(field.Text, "x-") {
			continue
		}
		d := diag.Errorf(field.At, codeUnknownKey, "%s has no key %s", o.what, quote(field.Text))
		if key, ok := diag.Closest(field.Text, o.known); ok {
			meant = append(meant, key)
			o.r.report(d.Helpf("did you mean `%s`?", key))
		} else {
			o.r.report(d.Helpf("%s%s", o.hint, o.keysHelp()))
		}
	}
	for _, need := range o.missing {
		misspelled := slices.ContainsFunc(need.keys, func(key string) bool { return slices.Contains(meant, key) })
		if !misspelled && !n.refused {
			o.r.report(diag.Errorf(o.self.At, codeMissingKey, "%s needs `%s`", o.what, strings.Join(need.keys, "` or `")).
				Helpf("add it, as in `%s`", need.example))
		}
	}
}

func (o *object) keysHelp() string { return "its keys are " + strings.Join(o.known, ", ") }

// onlyWith reports keys that do nothing because the key that they serve is absent.
func (o *object) onlyWith(needed string, keys ...string) {
	if o.has(needed) || o.self.Value == nil || o.self.Value.refused {
		return
	}
	var idle []Field
	for _, field := range o.self.Value.Fields {
		if slices.Contains(keys, field.Text) {
			idle = append(idle, field)
		} else if _, misspelled := diag.Closest(field.Text, []string{needed}); misspelled {
			return
		}
	}
	if len(idle) > 0 {
		o.r.report(diag.Errorf(idle[0].At, codeMissingKey, "`%s` does nothing without `%s`", idle[0].Text, needed).
			Helpf("add `%s`, or remove `%s`", needed, idle[0].Text))
	}
}
