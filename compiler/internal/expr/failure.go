package expr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// failure is a mistake in an expression. Programs are shared, so it has no place in a file yet.
type failure struct {
	diag.Diagnostic
	at extent
	// causes are mistakes that the scope reported with their own places.
	causes diag.List
	// fatal keeps a deciding operand of && or || from hiding the failure.
	fatal bool
	// discreet says that the message cannot quote a value.
	discreet bool
	// mistyped says that other values of the same types would fail too.
	mistyped bool
}

func (f *failure) placed(at diag.Span) diag.List {
	all := slices.Clone(f.causes)
	if len(all) == 0 {
		all.Add(f.Diagnostic)
	}
	for i := range all {
		if all[i].At.File == "" {
			all[i].At = at
		}
	}
	return all
}

func failf(format string, args ...any) val {
	return val{Value: value.Unknown(), err: &failure{Diagnostic: diag.Errorf(diag.Span{}, codeFailed, format, args...)}}
}

func (v val) helpf(format string, args ...any) val {
	v.err.Help = fmt.Sprintf(format, args...)
	return v
}

func (v val) coded(code diag.Code) val {
	v.err.Code = code
	return v
}

// located gives a failure its place, unless an operand has already done so.
func (v val) located(at extent) val {
	if v.err != nil && v.err.at == (extent{}) {
		v.err.at = at
	}
	return v
}

// warn keeps one warning for each place, since a loop would repeat it on every turn.
func (e *evaluator) warn(at extent, v val) {
	if !slices.ContainsFunc(e.warnings, func(f *failure) bool { return f.Code == v.err.Code && f.at == at }) {
		v.err.Warning = true
		e.warnings = append(e.warnings, v.located(at).err)
	}
}

// withheld stands in for an error whose text may quote a secret.
func withheld(function string) val {
	return failf("%s failed; the reason is withheld because it was given a secret", function).
		helpf("try it with a plain value to see the reason")
}

// scopeFailure turns an error of the Scope into a failure.
func scopeFailure(err error) val {
	v := failf("%v", err)
	if v.err.fatal = !errors.Is(err, ErrAbsent); !v.err.fatal {
		v.err.Code = codeUnknownName
	}
	if errors.As(err, &v.err.Diagnostic) {
		v.err.At, v.err.Warning = diag.Span{}, false
	} else if errors.As(err, &v.err.causes) && !v.err.causes.HasErrors() {
		v.err.causes = nil
	}
	return v
}

// quoted is a scalar as it may be shown in a message.
func quoted(v val) string {
	if v.IsSecret() {
		return value.SecretText
	}
	if v.Kind() != value.KindString {
		return v.Text()
	}
	return strconv.Quote(shortened(v.Text()))
}

func shortened(text string) string {
	const longest = 200
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}

// Subtraction gives help for a missing name, such as n-1, that reads as one of the candidates less something.
func Subtraction(name string, candidates []string) (help string, ok bool) {
	for i := range len(name) {
		if name[i] == '-' && slices.Contains(candidates, name[:i]) && looksSubtracted(name[i+1:], candidates) {
			return subtractionHelp(name, i), true
		}
	}
	return "", false
}

// suggest is the help for a name that is not among the candidates.
func suggest(name string, candidates []string) string {
	if help, ok := Subtraction(name, candidates); ok {
		return help
	}
	if closest, ok := diag.Closest(shortened(name), candidates); ok {
		return fmt.Sprintf("did you mean %s?", closest)
	}
	return ""
}

// looksSubtracted reports whether what follows a hyphen reads as an operand of its own.
func looksSubtracted(rest string, candidates []string) bool {
	return rest != "" && strings.Trim(rest, "0123456789") == "" || roots[rest] > 0 || slices.Contains(candidates, rest)
}

func subtractionHelp(name string, hyphen int) string {
	return fmt.Sprintf("a name may hold hyphens, so subtraction needs spaces: %s - %s", name[:hyphen], name[hyphen+1:])
}
