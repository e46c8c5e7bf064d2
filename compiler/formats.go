package compiler

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// openAPIFormats are those of OpenAPI and Kubernetes that rule something out. Package spec lists all that a schema may name.
var openAPIFormats = []*jsonschema.Format{
	wholeFormat("int32", math.MinInt32, math.MaxInt32),
	wholeFormat("int64", math.MinInt64, math.MaxInt64),
	wholeFormat("uint32", 0, math.MaxUint32),
	wholeFormat("uint64", 0, math.MaxInt64),
	{Name: "float", Validate: func(v any) error {
		if number, ok := v.(float64); ok && math.Abs(number) > math.MaxFloat32 {
			return errors.New("it is too large for 32 bits")
		}
		return nil
	}},
	textFormat("byte", func(text string) error {
		_, err := base64.StdEncoding.DecodeString(text)
		return err
	}),
}

func wholeFormat(name string, least, most int64) *jsonschema.Format {
	return &jsonschema.Format{Name: name, Validate: func(v any) error {
		whole, isWhole := v.(int64)
		if _, isFraction := v.(float64); isFraction || isWhole && (whole < least || whole > most) {
			return fmt.Errorf("it must be a whole number from %d to %d", least, most)
		}
		return nil
	}}
}

func textFormat(name string, validate func(string) error) *jsonschema.Format {
	return &jsonschema.Format{Name: name, Validate: func(v any) error {
		if text, ok := v.(string); ok {
			return validate(text)
		}
		return nil
	}}
}

// waryFormats find what the validator's own formats let through, and what their authors hardly meant to.
// Orders with such values have been applied, so these only warn.
var waryFormats = []*jsonschema.Format{
	textFormat("email", func(text string) error {
		if strings.LastIndexByte(text, '@') < 1 {
			return errors.New("has no name before an @")
		}
		return oddCharacter(text, "`")
	}),
	textFormat("uri", waryURI), textFormat("iri", waryURI),
	textFormat("uri-reference", waryReference), textFormat("iri-reference", waryReference),
}

func waryURI(text string) error {
	if !strings.Contains(text, ":") {
		return errors.New("has no scheme")
	}
	return waryReference(text)
}

func waryReference(text string) error { return oddCharacter(text, "`\"<>\\^{|}") }

func oddCharacter(text, odd string) error {
	for _, r := range text {
		if unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(odd, r) {
			return fmt.Errorf("holds %q", r)
		}
	}
	return nil
}

// warnOfFormats is for a value that the schema has taken.
func (s *scope) warnOfFormats(v value.Value, from *source) {
	p := s.node.param
	if p.wary == nil || !s.e.checking {
		return
	}
	written, secret := cmp.Or(from.written(), &spec.Node{At: s.node.owner.at}), v.AllMarks().Secret
	var found diag.List
	for queue := p.faults(p.wary, p.Schema, v); len(queue) > 0; queue = append(queue[1:], queue[0].Causes...) {
		format, ok := queue[0].ErrorKind.(*kind.Format)
		if !ok || !isWary(format.Want) {
			continue
		}
		path := pathIn(v, queue[0].InstanceLocation)
		part, _, _ := locate(written, path)
		d := diag.Errorf(part.At, codeBadParam, "the param `%s` passes as `format: %s`, but %v", append(value.Path{{Key: p.Name.Text}}, path...), format.Want, format.Err)
		if d.Conceal = secret; secret {
			d.Message = "the param `" + p.Name.Text + "` passes as `format: " + format.Want + "`, but does not look like one"
		}
		found.Add(warning(d).Notef(p.Name.At, "it is declared here").Helpf("correct the value; to refuse such values, give the param a `pattern`"))
	}
	found = found.Distinct()
	s.report(found[:min(len(found), mostProblems)]...)
}

func isWary(format string) bool {
	return slices.ContainsFunc(waryFormats, func(f *jsonschema.Format) bool { return f.Name == format })
}
