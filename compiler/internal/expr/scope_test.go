package expr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// password is in every secret of the test scope, and must be in no message and no plain result.
const password = "hunter2"

type (
	fields = map[string]value.Value
	data   = map[string]any
)

func from(name string, v value.Value) value.Value {
	return v.Marked(value.Marks{Sources: []addr.Address{{Component: "c", Name: name}}})
}

func resource(name string, outputs data) value.Value {
	known := fields{}
	for key, output := range outputs {
		v, isValue := output.(value.Value)
		if !isValue {
			v = value.From(output)
		}
		known[key] = v
	}
	return from(name, value.Resource("urn:"+name, known))
}

type testScope struct {
	names     value.Value
	resolved  []string
	concealed []value.Value
	budget    *Budget
	warnings  diag.List
}

func newScope() *testScope {
	secret := value.String(password).Secret()
	params := value.From(data{
		"n": 3, "ratio": 0.5, "size": 1048576, "on": true, "none": nil, "namespace": "ns", "in": 1, "if": 2, "package": 3, "true": 4, "disk-1": "d",
		"xs": []any{1, 2, 3}, "tags": data{"b": "2", "a": "1", "Z": "0", "é": "3"}, "ports": data{"80": "http"}, "code": "${user}",
	}).With(value.Path{{Key: "version"}}, value.Number(1.1).Spelled("1.10")).With(value.Path{{Key: "password"}}, secret)
	return &testScope{names: value.Map(fields{
		"user": value.String("ann"), "stage": value.String("prod"), "self": value.From(data{"name": "c"}), "each": value.From(data{"key": "x"}),
		"vars":   value.From(data{"region": "eu", "zone": "a"}),
		"params": params,
		"locals": value.Map(fields{
			"mixed":  value.Map(fields{"plain": value.String("p"), "secret": secret, "later": from("later", value.Unknown())}),
			"list":   value.List(value.String("p"), secret, from("later", value.Unknown())),
			"vault":  value.From(data{password: password}).Secret(),
			"number": value.Int(7654321).Secret(),
		}),
		"lookups": value.Map(fields{"ids": from("ids", value.From([]any{"i", "j"}))}),
		"resources": value.Map(fields{
			"boot-order": resource("boot-order", data{"id": "b", "count": 2.0, "on": true}),
			"new":        resource("new", data{"name": "n"}).Opened(),
			"later":      from("later", value.Unknown()),
			"off":        value.Null(),
			"disks":      value.Map(fields{"x": resource("x", data{"id": "ix"}), "y": resource("y", data{"id": "iy", "key": secret})}),
		}),
		"components": value.From(data{"log-analytics": data{"id": "la"}}),
	})}
}

func (s *testScope) Resolve(path []string) (value.Value, error) {
	if s.resolved != nil {
		s.resolved = append(s.resolved, strings.Join(path, "."))
	}
	v := s.names
	for _, name := range path {
		var ok bool
		switch v, ok = v.Field(name); {
		case name == "broken":
			return v, errors.New("the provider crashed")
		case name == "logs":
			return v, errors.Join(ErrAbsent, diag.Errorf(diag.Span{File: "other"}, "not-ordered", "logs is not ordered").Helpf("order it"))
		case name == "bad":
			return v, diag.List{diag.Errorf(diag.Span{File: "other", Line: 9, Col: 1}, "cause", "the cause")}
		case !ok:
			return v, fmt.Errorf("%s: %w", name, ErrAbsent)
		}
	}
	return v, nil
}

func (s *testScope) Ordered(name string) (bool, error) { return name == "log-analytics", nil }
func (s *testScope) Conceal(v value.Value)             { s.concealed = append(s.concealed, v) }

func (s *testScope) InGroup(name string) (value.Value, error) {
	return value.Bool(name == "canary"), nil
}

func (s *testScope) Env(name string) (value.Value, error) {
	if name != "HOME" {
		return value.Null(), fmt.Errorf("%s is not set: %w", name, ErrAbsent)
	}
	return value.String("/home/ann"), nil
}

func (s *testScope) HasEnv(name string) (bool, error) { return name == "HOME", nil }
func (s *testScope) Budget() *Budget                  { return s.budget }
func (s *testScope) Warn(d diag.Diagnostic)           { s.warnings.Add(d) }

func (s *testScope) File(path string) (value.Value, error) {
	// A path that starts with = is its own content.
	if content, ok := strings.CutPrefix(path, "="); ok {
		return value.String(content), nil
	}
	if path != "a.txt" {
		return value.Null(), fmt.Errorf("cannot read %s", path)
	}
	return value.String("${user}\n"), nil
}

func (s *testScope) Asset(_, path string, _ []string) (value.Value, error) {
	return value.Null(), fmt.Errorf("cannot read %s", path)
}

func scalar(text string) *spec.Node {
	return &spec.Node{At: diag.Span{File: "f", Line: 1, Col: 1}, Value: value.String(text)}
}

// document reads YAML as the value of a var. Its first line is line 4, and it is indented by 4.
func document(t testing.TB, text string) *spec.Node {
	t.Helper()
	file := "name: p\nvars:\n  v:\n    " + strings.ReplaceAll(text, "\n", "\n    ") + "\nstages: [dev]\n"
	platform, mistakes := spec.Load(spec.Source{FS: fstest.MapFS{"platform.yaml": {Data: []byte(file)}}})
	if mistakes.HasErrors() {
		t.Fatal(mistakes)
	}
	return platform.Vars[0].Value
}

func compiled(t testing.TB, n *spec.Node) *Template {
	t.Helper()
	template, mistakes := Compile(n)
	if len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
	return template
}

// show writes a value with its marks: ? is unknown, ! secret, @ a source, … open, and & a resource.
func show(v value.Value) string {
	marks, text := v.Marks(), v.Text()
	var parts []string
	switch v = v.Unmarked(); v.Kind() {
	case value.KindNull:
		text = "null"
	case value.KindUnknown:
		text = "?"
	case value.KindString:
		text = strconv.Quote(text)
		text = "'" + strings.ReplaceAll(text[1:len(text)-1], `\"`, `"`) + "'"
	case value.KindList:
		for _, item := range v.Items() {
			parts = append(parts, show(item))
		}
		text = "[" + strings.Join(parts, " ") + "]"
	case value.KindMap:
		for _, key := range v.Keys() {
			parts = append(parts, key+":"+show(v.Get(key)))
		}
		text = "{" + strings.Join(parts, " ") + "}"
	case value.KindResource:
		text = "&" + v.Ref()
	}
	if v.IsOpen() {
		text += "…"
	}
	if marks.Secret {
		text += "!"
	}
	for _, source := range marks.Sources {
		text += "@" + source.Name
	}
	return text
}

// checkTable evaluates rows of `expression => result`.
func checkTable(t *testing.T, table string) {
	t.Helper()
	for row := range strings.Lines(strings.TrimSpace(table)) {
		source, want, _ := strings.Cut(strings.TrimSpace(row), " => ")
		t.Run(source, func(t *testing.T) {
			got, err := compiled(t, scalar(source)).Eval(newScope())
			if err != nil || show(got) != want {
				t.Errorf("got %s, %v; want %s", show(got), err, want)
			}
		})
	}
}
