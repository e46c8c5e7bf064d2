package expr

import (
	"cmp"
	"strings"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// leaf is a scalar that holds expressions.
type leaf struct {
	source *spec.Node
	holes  []hole
	tail   string // the text after the last hole
}

// hole is one ${…} of a leaf.
type hole struct {
	before  string // the text since the last hole
	start   int    // where the expression starts in the scalar, after the ${
	program *program
}

func (l *leaf) span(h hole, at extent) diag.Span {
	return l.source.Span(h.start+at.start, h.start+at.end)
}

func (c *compiler) scalar(n *spec.Node) *Template {
	t := &Template{at: n.At, fixed: n.Value, dynamic: n.Value.Kind() == value.KindUnknown}
	text := n.Value.Text()
	if n.Value.Kind() != value.KindString || !strings.Contains(text, "${") {
		return t
	}
	if !c.budget.covers(text) {
		return c.unaffordable(n)
	}
	l, before := &leaf{source: n}, len(c.mistakes)
	done := 0
	for start := nextOpening(text, 0); start >= 0; start = nextOpening(text, done) {
		end, closed := closingBrace(text, start+2)
		if !closed {
			c.mistakes.Add(diag.Errorf(n.Span(start, len(text)), codeSyntax, "this ${ is never closed").
				Helpf("close it with }, or write $${ for a literal ${. YAML cuts a value at ` #`, so quote the value if it holds that"))
			if likeSecretCall.MatchString(text[start:]) {
				t.secretCall = n
			}
			break
		}
		h := hole{before: unescape(text[done:start]), start: start + 2, program: c.budget.program(text[start+2 : end])}
		if h.program == nil {
			return c.unaffordable(n)
		}
		for _, f := range h.program.mistakes {
			c.mistakes.Add(f.placed(l.span(h, f.at))...)
		}
		if h.program.mayCallSecret(text[start:]) {
			t.secretCall = n
		}
		l.holes, done = append(l.holes, h), end+1
	}
	l.tail = unescape(text[done:])
	switch {
	case len(c.mistakes) > before:
		t.fixed, t.dynamic = value.Unknown(), true
	case len(l.holes) == 0:
		t.fixed = value.String(l.tail).Marked(n.Value.Marks())
	default:
		t.leaf, t.dynamic = l, true
	}
	return t
}

// unaffordable stands in for a scalar that was not compiled. The error shows its line, unless that may hold a secret.
func (c *compiler) unaffordable(n *spec.Node) *Template {
	t := &Template{at: n.At, fixed: value.Unknown(), dynamic: true}
	if c.budget.refuse(n.At); !c.budget.skipped[n] {
		if c.budget.skipped[n] = true; strings.Contains(n.Value.Text(), "secret") {
			t.secretCall = n
		}
	}
	return t
}

func (r *run) leaf(l *leaf) value.Value {
	h := l.holes[0]
	if len(l.holes) > 1 || h.before != "" || l.tail != "" {
		return r.text(l)
	}
	r.budget = costLimit
	return r.reported(l, h, r.settle(r.program(h.program)))
}

func (r *run) text(l *leaf) value.Value {
	r.budget = costLimit
	var text strings.Builder
	var marks value.Marks
	known := true
	for _, h := range l.holes {
		v := r.reported(l, h, r.asText(r.program(h.program)))
		marks = marks.Union(v.Marks())
		known = known && v.Kind() != value.KindUnknown
		text.WriteString(h.before)
		text.WriteString(v.Text())
		if r.budget < 0 {
			break
		}
	}
	if !known {
		return value.Unknown().Typed(stringType).Marked(marks)
	}
	text.WriteString(l.tail)
	return value.String(text.String()).Marked(marks)
}

// reported notes v's failure, if it has one, and passes on the warnings. What has no place of its own is about the whole expression.
func (r *run) reported(l *leaf, h hole, v val) value.Value {
	placed := func(f *failure) diag.List { return f.placed(l.span(h, cmp.Or(f.at, h.program.whole()))) }
	if v = r.typing.finish(v, placed); v.err != nil {
		if r.mistakes.Add(placed(v.err)...); r.file != nil && v.err.Code == codeCost {
			r.file.refuse(placed(v.err)[0].At)
		}
	}
	for _, warning := range r.warnings {
		r.scope.Warn(placed(warning)[0])
	}
	r.warnings = nil
	return v.Value
}

// asText is v as it reads inside longer text.
func (e *evaluator) asText(v val) val {
	for v.isOptional() && !v.isAbsent() {
		v = v.present()
	}
	switch v.Kind() {
	case value.KindUnknown:
		return e.unknownText(v)
	case value.KindNull:
		return failf("this is %s, which cannot be part of text", v.describe()).
			helpf("give a default, as in ${a.?b.orValue('')} or ${a == null ? '' : a}").marked(v.Marks())
	case value.KindList, value.KindMap:
		help := "use toJson() or join()"
		if v.IsAssetOrArchive() {
			help = "use its .path or .hash, or file() for a file's text"
		}
		return failf("this is %s, which cannot be part of text", v.describe()).
			helpf("%s; to keep its type, leave nothing around the ${…}, not even a line break", help).marked(v.Marks())
	case value.KindResource:
		return failf("this is a resource, which cannot be part of text").helpf("name one of its outputs, such as .id").marked(v.Marks())
	}
	if v.isForeign() {
		v = v.settled()
	}
	if !e.spend(len(v.Text())) {
		return tooCostly()
	}
	return v
}
