package builtin

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// parse reads JSON in which the string "?" is unknown, and one that starts with "!" is secret.
func parse(text string) value.Value {
	var data any
	if err := json.Unmarshal([]byte(text), &data); err != nil {
		panic(err)
	}
	return mark(value.From(data))
}

func mark(v value.Value) value.Value {
	if text, ok := strings.CutPrefix(v.Text(), "!"); ok {
		return mark(value.String(text)).Secret()
	} else if text == "?" {
		return value.Unknown()
	}
	for _, key := range v.Keys() {
		v = v.With(value.Path{{Key: key}}, mark(v.Get(key)))
	}
	return v
}

// subject is one resource, driven as the engine drives it.
type subject struct {
	*testing.T
	provider        plugin.Provider
	root            string
	urn             resource.URN
	id              resource.ID
	inputs, outputs value.Value
}

func newSubject(t *testing.T, token tokens.Type) *subject {
	root := t.TempDir()
	return &subject{T: t, provider: New(root), root: root, urn: resource.NewURN("dev", "user1", "", token, "it")}
}

func (s *subject) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *subject) equal(got, want string) {
	s.Helper()
	if got != want {
		s.Errorf("\n got %s\nwant %s", got, want)
	}
}

func (s *subject) fails(err error, want string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		s.Errorf("\n got %v\nwant %s", err, want)
	}
}

func (s *subject) checked(text string) value.Value {
	s.Helper()
	checked, err := s.provider.Check(s.Context(), plugin.CheckRequest{URN: s.urn, NewInputs: toEngine(parse(text))})
	if err != nil || len(checked.Failures) > 0 {
		s.Fatal(err, checked.Failures)
	}
	return property.FromEngine(checked.Properties)
}

func (s *subject) tryCreate(text string, request plugin.CreateRequest) error {
	s.inputs = s.checked(text)
	request.URN, request.Properties = s.urn, toEngine(s.inputs)
	created, err := s.provider.Create(s.Context(), request)
	s.id, s.outputs = created.ID, property.FromEngine(created.Properties)
	return err
}

func (s *subject) create(text string) *subject {
	s.Helper()
	s.must(s.tryCreate(text, plugin.CreateRequest{}))
	return s
}

func (s *subject) update(text string, preview bool) value.Value {
	s.Helper()
	inputs := s.checked(text)
	updated, err := s.provider.Update(s.Context(), plugin.UpdateRequest{
		URN: s.urn, ID: s.id, OldInputs: toEngine(s.inputs), OldOutputs: toEngine(s.outputs), NewInputs: toEngine(inputs), Preview: preview,
	})
	s.must(err)
	if !preview {
		s.inputs, s.outputs = inputs, property.FromEngine(updated.Properties)
	}
	return property.FromEngine(updated.Properties)
}

func (s *subject) delete(ctx context.Context) error {
	_, err := s.provider.Delete(ctx, plugin.DeleteRequest{URN: s.urn, ID: s.id, Inputs: toEngine(s.inputs), Outputs: toEngine(s.outputs)})
	return err
}

func (s *subject) diff(text string, ignore ...string) plugin.DiffResult {
	s.Helper()
	diff, err := s.provider.Diff(s.Context(), plugin.DiffRequest{
		URN: s.urn, OldInputs: toEngine(s.inputs), OldOutputs: toEngine(s.outputs), NewInputs: toEngine(s.checked(text)), IgnoreChanges: ignore,
	})
	s.must(err)
	return diff
}

func (s *subject) file(name string) string {
	data, err := os.ReadFile(filepath.Join(s.root, name))
	if err != nil {
		return "(none)"
	}
	return string(data)
}

func action(diff plugin.DiffResult) string {
	switch {
	case diff.Changes == plugin.DiffNone:
		return "same"
	case !diff.Replace():
		return "update"
	case diff.DeleteBeforeReplace:
		return "delete, create"
	}
	return "create, delete"
}

func TestDiff(t *testing.T) {
	for token, cases := range map[tokens.Type][][3]string{
		shape.CommandToken: {
			{`{"create": "a"}`, `{"create": "a", "environment": {}, "retries": 0, "update": null}`, "same"},
			{`{"create": "a"}`, `{"create": "b"}`, "update"},
			{`{"create": "a", "delete": "d"}`, `{"create": "b", "delete": "d"}`, "delete, create"},
			{`{"create": "a", "delete": "d"}`, `{"create": "a", "delete": "d", "environment": "?"}`, "delete, create"},
			{`{"create": "a", "delete": "d"}`, `{"create": "b", "delete": "d", "update": "u"}`, "update"},
			{`{"create": "a", "delete": "d"}`, `{"create": "a", "delete": "e", "retries": 1}`, "update"},
			{`{"create": "a", "delete": "d"}`, `{"create": "!a", "delete": "d"}`, "update"},
			{`{"create": "a", "update": "u"}`, `{"create": "a", "update": "u", "triggers": [1]}`, "delete, create"},
		},
		shape.RandomToken: {
			{`{}`, `{"length": 16}`, "same"},
			{`{}`, `{"secret": true}`, "update"},
			{`{}`, `{"length": 17}`, "create, delete"},
			{`{"triggers": "a"}`, `{"triggers": "!a"}`, "update"},
		},
		shape.FileToken: {
			{`{"path": "a"}`, `{"path": "a", "mode": 644}`, "same"},
			{`{"path": "a"}`, `{"path": "./b/../a"}`, "update"},
			{`{"path": "a"}`, `{"path": "a", "content": "?"}`, "update"},
			{`{"path": "a"}`, `{"path": "b"}`, "create, delete"},
			{`{"path": "a"}`, `{"path": "?"}`, "create, delete"},
		},
		BarrierType: {
			{`{"target": "a"}`, `{"target": "a", "pause": {"delay": "1s"}}`, "update"},
			{`{"target": "a"}`, `{"target": "b"}`, "delete, create"},
			{`{}`, `{"target": "?"}`, "delete, create"},
		},
	} {
		for _, c := range cases {
			s := newSubject(t, token)
			s.inputs = s.checked(c[0])
			if got := action(s.diff(c[1])); got != c[2] {
				t.Errorf("%s from %s to %s: got %s, want %s", token, c[0], c[1], got, c[2])
			}
		}
	}
}

func TestDiffPathsAndIgnoreChanges(t *testing.T) {
	s := newSubject(t, shape.CommandToken).create(`{"create": "true", "delete": "true", "environment": {"A": "1", "B": "1"}}`)
	const next = `{"create": "true", "delete": "true", "environment": {"A": "2", "B": "?"}}`
	if diff := s.diff(next, "environment.B"); len(diff.DetailedDiff) != 1 || diff.DetailedDiff["environment.A"].Kind != plugin.DiffUpdateReplace {
		t.Error(diff)
	}
	s.equal(action(s.diff(next, "environment")), "same")
}

func TestCheckRefuses(t *testing.T) {
	for token, inputs := range map[tokens.Type]string{shape.CommandToken: `{}`, BarrierType: `{"pause": {"delay": "soon"}}`} {
		s := newSubject(t, token)
		if checked, err := s.provider.Check(t.Context(), plugin.CheckRequest{URN: s.urn, NewInputs: toEngine(parse(inputs))}); err != nil || len(checked.Failures) != 1 {
			t.Error(token, checked.Failures, err)
		}
	}
}

func TestRandom(t *testing.T) {
	s := newSubject(t, shape.RandomToken).create(`{}`)
	id, first := s.id, s.outputs.Get("result")
	if hidden := s.update(`{"secret": true}`, false).Get("result"); len(first.Text()) != 16 || first.IsSecret() || !hidden.IsSecret() || !hidden.Equal(first) {
		t.Error(first, hidden)
	}
	if s.create(`{}`); s.id == id || s.outputs.Get("result").Equal(first) {
		t.Error("a second create gave the same id or result")
	}
	// The bounds are twenty standard deviations away.
	result := s.create(`{"length": 10000, "alphabet": "aaaaé"}`).outputs.Get("result").Text()
	if n := strings.Count(result, "é"); n < 4000 || n > 6000 || n+strings.Count(result, "a") != 10000 {
		t.Errorf("%d of 10000", n)
	}
}

func TestBarrier(t *testing.T) {
	s := newSubject(t, BarrierType).create(`{"target": "a", "pause": {"delay": "24h"}}`)
	s.update(`{"target": "a", "pause": {"every": "1ms", "until": {"run": "printf x >>tries; grep xx tries"}}}`, false)
	s.must(s.delete(t.Context()))
	s.equal(s.file("tries"), "xx")

	s.create(`{"pause": {"delay": "24h"}}`)
	time.AfterFunc(10*time.Millisecond, func() { _ = s.provider.SignalCancellation(context.Background()) })
	s.fails(s.delete(t.Context()), "cut short")
	s.must(s.create(`{}`).delete(t.Context()))
}

func TestAdopted(t *testing.T) {
	for _, c := range [][4]string{
		{shape.CommandToken, `{"create": "a"}`, "vm-1", `{"stderr":"","stdout":"vm-1"}`},
		{shape.CommandToken, `{"create": "!a"}`, "vm-1", `{"stderr":"(secret)","stdout":"(secret)"}`},
		{shape.RandomToken, `{}`, "abc", `{"result":"abc"}`},
		{shape.FileToken, `{"path": "a", "content": "!x"}`, "./a", `{"path":"a","sha256":"(secret)"}`},
	} {
		id, outputs, err := Adopted(c[0], property.ToMap(parse(c[1])), c[2])
		if got := property.FromMap(outputs).String(); err != nil || id == "" || got != c[3] {
			t.Error(c, id, got, err)
		}
	}
	if _, _, err := Adopted(shape.FileToken, property.ToMap(parse(`{"path": "a"}`)), "b"); err == nil {
		t.Error("a file was adopted by another path")
	}
}

func TestPulumiAcceptsTheSchema(t *testing.T) {
	s := newSubject(t, BarrierType)
	got, err := s.provider.GetSchema(t.Context(), plugin.GetSchemaRequest{})
	s.must(err)
	var document any
	s.must(json.Unmarshal(got.Schema, &document))
	s.must(schema.MetaSchema.Validate(document))
	s.equal(strings.Join(value.From(document).Get("resources").Keys(), " "), "platc:index:Barrier platc:index:Command platc:index:File platc:index:Random")
}
