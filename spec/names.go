package spec

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/platc/platc/internal/model/diag"
)

var (
	// Users, stages and components end up in stack names and DNS labels.
	lowerName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	otherName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)

	notLower = regexp.MustCompile(`[^a-z0-9]+`)
	notOther = regexp.MustCompile(`[^A-Za-z0-9_]+`)
)

// checkLowerName checks the name of a user, a stage or a component.
func (r *reader) checkLowerName(name Name, what string) bool {
	switch {
	case what == "component" && name.Text == "component":
		r.report(diag.Errorf(name.At, codeBadName, "no component can be called `component`").
			Helpf("choose another name: in an order, `component` starts the long form"))
	case !lowerName.MatchString(name.Text):
		r.badName(name, what, "lowercase letters, digits and hyphens", notLower.ReplaceAllString(strings.ToLower(name.Text), "-"))
	default:
		return true
	}
	return false
}

func (r *reader) checkName(name Name, what string) {
	if !otherName.MatchString(name.Text) {
		r.badName(name, what, "letters, digits, hyphens and underscores", notOther.ReplaceAllString(name.Text, "-"))
	}
}

func (r *reader) badName(name Name, what, alphabet, mended string) {
	help := "start with a letter, and use only " + alphabet
	if mended = strings.Trim(mended, "-"); otherName.MatchString(mended) && utf8.RuneCountInString(name.Text) == len(name.Text) {
		help += ", as in " + quote(mended)
	}
	if strings.ContainsAny(name.Text, curlyQuotes) {
		help = `remove the curly quotes, or replace them with straight ones (")`
	}
	r.report(diag.Errorf(name.At, codeBadName, "%s is not a valid %s name", quote(name.Text), what).Helpf("%s", help))
}

// named reads a map whose keys are names.
func (r *reader) named(f Field, what string) []Field {
	fields := r.entries(f)
	for _, field := range fields {
		r.checkName(field.Name, what)
	}
	return fields
}

// scope holds names that must differ.
type scope map[string]diag.Span

// declare adds a name to a scope, and reports whether it is new there.
func (r *reader) declare(s scope, name Name, what, help string) bool {
	first, twice := s[name.Text]
	if !twice {
		s[name.Text] = name.At
		return true
	}
	r.report(diag.Errorf(name.At, codeDuplicate, "the %s %s is given twice", what, quote(name.Text)).
		Notef(first, "it is first given here").Helpf("%s", help))
	return false
}
