package expr

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/platc/platc/internal/model/value"
)

// A file that template() fills in sees the values that it is given and nothing else. So all that a resource
// depends on stands in the YAML, where it is checked and linked.

// given is a name that an expression in such a file reads.
type given struct {
	name string
	slot int
	at   extent
}

func (b *builder) givenName(name string, at extent) *node {
	b.given = append(b.given, given{name, b.slots, at})
	b.slots++
	return &node{op: opVariable, at: at, slots: []int{b.slots - 1}}
}

var terraformDirective = regexp.MustCompile(`%\{~?\s*(?:if|for)\s`)

// fillIn is template(path, values).
func fillIn(e *evaluator, name string, args []val) val {
	path, values := args[0], args[1]
	if !path.is(value.KindString) && !path.isUnknown() || !values.isMap() && !values.isUnknown() {
		return mismatch(name, args...).helpf("write it as template('path', {'name': value})")
	}
	file := e.compute(ask, name, args[:1])
	switch {
	case file.err != nil:
		return file
	case file.isUnknown():
		return e.unless(true, listOf([]val{file, values}))
	case file.isBytes():
		return failf("%s is not UTF-8 text", quoted(path)).helpf("save the file as UTF-8")
	}
	outer := e.slots
	defer func() { e.slots = outer }()
	e.slots = nil
	if file.IsSecret() {
		// What is found in it might quote it.
		defer func(typing *typing) { e.typing = typing }(e.typing)
		e.typing = nil
	}
	v := e.filled(path, file.Text(), values).marked(file.Marks())
	if v.err != nil && !v.err.fatal && file.IsSecret() {
		return withheld(name)
	}
	return v
}

func (e *evaluator) filled(path val, text string, values val) val {
	// A failure is shown at the call, and names its place in the file. The line itself may hold a secret.
	within := func(offset int, v val) val {
		f, before := *v.err, text[:max(offset, 0)]
		if !path.IsSecret() {
			column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
			f.Message = fmt.Sprintf("%s:%d:%d: %s", path.Text(), strings.Count(before, "\n")+1, column, f.Message)
		}
		f.at, v.err = extent{}, &f
		return v
	}
	if found := terraformDirective.FindStringIndex(text); found != nil {
		return within(found[0], failf("a template has no %%{…} directives").
			helpf("write ${c ? 'a' : 'b'} or ${list.map(x, …).join('\\n')}; for the characters themselves, write ${'%%'}{"))
	}
	var out strings.Builder
	var read gathered
	known, done := true, 0
	for start := nextOpening(text, 0); start >= 0; start = nextOpening(text, done) {
		end, closed := closingBrace(text, start+2)
		if !closed {
			return within(start, failf("this ${ is never closed").coded(codeSyntax).helpf("close it with }, or write $${ for a literal ${"))
		}
		p, warned, found := programFor(wording{text[start+2 : end], true}), len(e.warnings), e.typing.count()
		v := e.withGiven(p, values)
		for i := found; i < e.typing.count(); i++ {
			f := &e.typing.findings[i]
			f.failure = within(start+2+f.at.start, val{err: f.failure}).err
		}
		if v.err != nil {
			return within(start+2+v.err.at.start, v)
		}
		for i := warned; i < len(e.warnings); i++ {
			e.warnings[i] = within(start+2+e.warnings[i].at.start, val{err: e.warnings[i]}).err
		}
		read.add(v.Marks())
		known = known && !v.isUnknown()
		out.WriteString(unescape(text[done:start]))
		out.WriteString(v.Text())
		done = end + 1
	}
	out.WriteString(unescape(text[done:]))
	return e.unless(!known, str(out.String()).marked(read.marks()))
}

// withGiven evaluates one expression of a file to text. A name that is not given fails on any branch.
func (e *evaluator) withGiven(p *program, values val) val {
	if len(p.mistakes) > 0 {
		return val{Value: value.Unknown(), err: p.mistakes[0]}
	}
	if !e.spendEach(len(p.source)+stepCost, stepCost) {
		return tooCostly()
	}
	e.enter(p)
	for _, g := range p.given {
		v, ok := values.field(g.name)
		if t, isType := typeNames[g.name]; !ok && isType {
			v, ok = fromCEL(t), true
		}
		if !ok {
			help := "add it to the values of template(), or write $${ for a literal ${"
			if closest := suggest(g.name, values.Keys()); closest != "" && !values.IsSecret() {
				help = closest
			}
			return failf("the template is given no value %s", g.name).coded(codeUnknownName).helpf("%s", help).located(g.at)
		}
		e.slots[g.slot] = slot{val: v}
	}
	return e.asText(e.eval(p.root))
}
