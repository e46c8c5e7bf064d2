// Package diag describes mistakes in a spec: what is wrong, where, and the way out.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Span is a stretch of one line of a file. Lines and columns count characters from 1.
// File is relative to the platform's folder and uses forward slashes.
type Span struct {
	File      string
	Line, Col int
	Len       int
}

func (s Span) String() string {
	if s.Line == 0 {
		return s.File
	}
	return fmt.Sprintf("%s:%d:%d", s.File, s.Line, s.Col)
}

// Code is the stable name of a kind of mistake, such as not-ordered.
type Code string

// Note points at a further place that a mistake involves.
type Note struct {
	At      Span
	Message string
}

// Diagnostic is one mistake, or one warning.
type Diagnostic struct {
	At      Span
	Code    Code
	Message string
	Help    string
	Notes   []Note
	Warning bool
	// Conceal keeps the lines of the file out of the output, because they hold a secret.
	Conceal bool
	// Subject tells apart diagnostics of one place and code, such as two policies that one order breaks.
	Subject string
}

// OverBudget is the Subject of the error that refuses an order file as a whole for its cost.
const OverBudget = "over budget"

// IsOverBudget reports whether the diagnostic is that error.
func IsOverBudget(d Diagnostic) bool { return d.Subject == OverBudget }

// Errorf starts a diagnostic.
func Errorf(at Span, code Code, format string, args ...any) Diagnostic {
	return Diagnostic{At: at, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Helpf adds the way out.
func (d Diagnostic) Helpf(format string, args ...any) Diagnostic {
	d.Help = fmt.Sprintf(format, args...)
	return d
}

// Notef adds a further place.
func (d Diagnostic) Notef(at Span, format string, args ...any) Diagnostic {
	d.Notes = append(slices.Clip(d.Notes), Note{At: at, Message: fmt.Sprintf(format, args...)})
	return d
}

func (d Diagnostic) Error() string {
	if d.At.File == "" {
		return d.Message
	}
	return d.At.String() + ": " + d.Message
}

// List collects diagnostics. As an error it means that the spec is wrong.
type List []Diagnostic

// Add appends diagnostics.
func (l *List) Add(ds ...Diagnostic) { *l = append(*l, ds...) }

// HasErrors reports whether the list holds more than warnings.
func (l List) HasErrors() bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return !d.Warning })
}

// Err is the list if it has errors, and otherwise nil.
func (l List) Err() error {
	if l.HasErrors() {
		return l
	}
	return nil
}

// Distinct sorts by place and keeps the first diagnostic of each place and code,
// so that a mistake in a component shows once however many stacks order it. An error wins over a warning.
func (l List) Distinct() List {
	type identity struct {
		at      Span
		code    Code
		message string
	}
	seen := map[identity]int{}
	var out List
	for _, d := range l {
		id := identity{at: d.At, code: d.Code, message: d.Subject}
		if d.At.Line == 0 {
			id.message = d.Message
		}
		if i, met := seen[id]; !met {
			seen[id], out = len(out), append(out, d)
		} else if out[i].Warning && !d.Warning {
			out[i] = d
		}
	}
	slices.SortStableFunc(out, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), cmp.Compare(a.At.Line, b.At.Line), cmp.Compare(a.At.Col, b.At.Col))
	})
	return out
}

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.Error()
	}
	return strings.Join(lines, "\n")
}
