package shape

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// ProblemKind sorts problems.
type ProblemKind uint8

// The kinds of problem.
const (
	UnknownField ProblemKind = iota
	MissingField
	WrongValue
	// Deprecated and NotAnAsset come from Advise, whose messages leave out the path.
	Deprecated
	NotAnAsset
)

// Problem is one way in which a value does not fit its type.
type Problem struct {
	// Path leads to the part at fault. For a MissingField it ends in the name that is missing.
	Path value.Path
	Kind ProblemKind
	// Message is a whole sentence that names the path.
	Message, Help string
	// OnKey says that the key is at fault rather than its value.
	OnKey bool
}

func (p Problem) Error() string {
	if p.Help == "" {
		return p.Message
	}
	return p.Message + " (" + p.Help + ")"
}

// wrong makes a problem whose message is a predicate; Conform puts the path before it.
func wrong(help, format string, args ...any) []Problem {
	return []Problem{{Kind: WrongValue, Message: fmt.Sprintf(format, args...), Help: help}}
}

// within moves problems one level down. Paths grow on the way out, so a value that fits costs none.
func within(segment value.Segment, problems []Problem) []Problem {
	for i := range problems {
		problems[i].Path = slices.Insert(problems[i].Path, 0, segment)
	}
	return problems
}

// tooLarge is for an integer that the engine would round. Quotes are the way out only where text is taken.
func tooLarge(t *Type) []Problem {
	help := "quote it, so that it is sent as text; in an expression, use string()"
	if t.kind() != Any {
		help = "this takes only a number, and Pulumi carries none exactly beyond ±9007199254740992: choose a smaller one, or a property that takes text"
	}
	return wrong(help, "is an integer beyond 2^53, which would lose digits as a number")
}

func mismatch(t *Type, v value.Value, secret bool) []Problem {
	if number, ok := convert(Integer, v, scope{produced: true}); ok && inexact(number) && t.takesNumber() {
		return tooLarge(t) // and not that its quotes should go
	}
	help, ambiguous := TwoReadings(v)
	if !ambiguous || secret || t.kind() != Integer && t.kind() != Number {
		help = conversion(t, v)
	}
	return wrong(help, "must be %s, not %s", t.noun(), describe(v, secret))
}

func (t *Type) takesNumber() bool {
	if t.kind() == Union {
		return slices.ContainsFunc(t.members(), (*Type).takesNumber)
	}
	return t.kind() == Integer || t.kind() == Number
}

func conversion(t *Type, v value.Value) string {
	_, unquoted := v.Spelling()
	switch kind := t.kind(); {
	case v.Kind() == value.KindResource:
		return "name one of its outputs, such as `.id`"
	case kind == String && v.IsAssetOrArchive():
		return "give its `.path`, or for a file's text use file('path')"
	case kind == Reference:
		return "give the resource itself, as in ${resources.NAME}"
	case kind == Boolean:
		return "write true or false, without quotes"
	case kind == List:
		return "put it in [ ] to make a list of one"
	case kind == String:
		return "pick one of its parts, or make text of it with toJson()"
	case kind == Integer && v.Kind() == value.KindString && !unquoted:
		return "write a whole number without quotes, or convert text with int()"
	case kind == Number && v.Kind() == value.KindString && !unquoted:
		return "write a number without quotes, or convert text with double()"
	}
	return "write " + t.noun() + " here"
}

func (t *Type) noun() string {
	switch kind := t.kind(); kind {
	case Any:
		return "any value"
	case Integer:
		return "an integer"
	case Object:
		return "a map"
	case Union:
		var nouns []string
		for _, member := range t.members() {
			if noun := member.noun(); !slices.Contains(nouns, noun) {
				nouns = append(nouns, noun)
			}
		}
		return strings.Join(nouns, " or ")
	default:
		return "a " + string(kind)
	}
}

func describe(v value.Value, secret bool) string {
	const longest = 40
	switch kind := v.Kind(); {
	case secret:
		return "a secret " + kind.String()
	case v.IsAsset():
		return "an asset"
	case v.IsArchive():
		return "an archive"
	case kind == value.KindString:
		if text := []rune(v.Text()); len(text) > longest {
			return strconv.Quote(string(text[:longest]) + "…")
		}
		return strconv.Quote(v.Text())
	case isScalar(v):
		return v.Text()
	default:
		return "a " + kind.String()
	}
}

// choose suggests the nearest of the choices, or lists them if they are few.
func choose(word string, choices []string) string {
	const most = 12
	if closest, ok := diag.Closest(word, choices); ok {
		return "did you mean `" + closest + "`?"
	}
	switch {
	case len(choices) == 0:
		return "remove it"
	case len(choices) > most:
		return fmt.Sprintf("use one of %s, or of %d more", strings.Join(choices[:most], ", "), len(choices)-most)
	}
	return "use one of " + strings.Join(choices, ", ")
}
