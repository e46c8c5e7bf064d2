package spec

import (
	"strings"
	"time"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// scalar reads one value that may hold expressions.
func (r *reader) scalar(f Field, want, example string) *Node {
	switch n := f.Value; {
	case n == nil || n.refused:
		return nil
	case n.Kind != Scalar || n.isNull():
		r.wrong(f, want, example)
		return nil
	default:
		return n
	}
}

func (r *reader) template(f Field) *Node {
	return r.scalar(f, "text", "write one value after the colon; quote it if it starts with [ or {, or holds `: `")
}

// prose reads text for people, in which ${ means nothing.
func (r *reader) prose(f Field) string {
	if f.Value.isNull() {
		return ""
	}
	return r.template(f).Data().Text()
}

// literal reads text that is needed before anything is evaluated.
func (r *reader) literal(f Field) Name {
	n := r.template(f)
	switch {
	case n == nil:
	case n.hasExpression():
		r.wrong(f, "plain text", "write the value itself: `${…}` is not evaluated here")
	case n.Value.Text() == "":
		r.report(diag.Errorf(n.At, codeBadValue, "%s cannot be empty text", quote(f.Text)).Helpf("give it a value, or leave it out"))
	default:
		return Name{n.Value.Text(), n.At}
	}
	return Name{}
}

func (r *reader) literals(f Field) []Name {
	var names []Name
	for _, item := range items(f) {
		if name := r.literal(item); name.Text != "" {
			names = append(names, name)
		}
	}
	return names
}

// condition reads a boolean or an expression. A literal comes back as a boolean however it is spelled.
func (r *reader) condition(f Field) *Node {
	const want, example = "true or false", "write true, false or an expression in `${…}`"
	n := r.scalar(f, want, example)
	if n == nil || n.hasExpression() {
		return n
	}
	b, ok := parseBool(n.Value.Text())
	if !ok {
		r.wrong(f, want, example)
		return nil
	}
	return &Node{At: n.At, Value: value.Bool(b).Spelled(n.Value.Text()), origin: n.origin}
}

// flag reads a boolean that cannot be an expression.
func (r *reader) flag(f Field) bool {
	if f.Value == nil {
		return false
	}
	b, ok := parseBool(f.Value.Value.Text())
	if !ok {
		r.wrong(f, "true or false", "write true or false")
	}
	return b
}

func (r *reader) duration(f Field) *Node {
	const want, example = "a duration", "write it like 30s, 5m or 1h30m; the units are ms, s, m and h"
	n := r.scalar(f, want, example)
	if n == nil || n.hasExpression() {
		return n
	}
	text := n.Value.Text()
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return n
	}
	if d, err := time.ParseDuration(text + "s"); err == nil && d >= 0 && strings.Trim(text, "0123456789.") == "" {
		r.report(diag.Errorf(n.At, codeBadValue, "%s has no unit: %ss or %[2]sm?", quote(f.Text), text).Helpf(example))
	} else {
		r.report(diag.Errorf(n.At, codeBadValue, "%s is not a duration", quote(text)).Helpf(example))
	}
	return nil
}

// data reads a map, or an expression that gives one.
func (r *reader) data(f Field) *Node {
	if f.Value.isNull() {
		return nil
	}
	if f.Value.Kind == Map || f.Value.hasExpression() {
		return f.Value
	}
	r.entries(f)
	return nil
}

func (r *reader) checkPath(path Name) {
	if strings.Contains(path.Text, "${") {
		r.report(diag.Errorf(path.At, codeBadValue, "a property path cannot hold an expression").Helpf("write the path itself"))
	} else if _, err := value.ParsePath(path.Text); err != nil {
		r.report(diag.Errorf(path.At, codeBadValue, "%s is not a property path", quote(path.Text)).
			Helpf(`write it like tags.owner, rules[0].port or labels["a.b/c"]`))
	}
}

func (r *reader) paths(f Field) []Name {
	paths := r.literals(f)
	for _, path := range paths {
		r.checkPath(path)
	}
	return paths
}

// byPath reads a map whose keys are property paths.
func (r *reader) byPath(f Field) []Field {
	fields := r.entries(f)
	for _, field := range fields {
		r.checkPath(field.Name)
	}
	return fields
}
