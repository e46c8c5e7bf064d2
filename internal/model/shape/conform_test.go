package shape_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

const schema = `{"name": "aws",
 "resourceNames": ["aws:s3/bucket:Bucket"],
 "resources": {
  "aws:index/vpc:Vpc": {"token": "aws:index/vpc:Vpc"},
  "aws:core/v1:ConfigMap": {"token": "aws:core/v1:ConfigMap"},
  "aws:ec2/route:Route": {"token": "aws:ec2/route:Route", "inputs": {"kind": "object", "required": ["name", "kind", "tier"], "fields": {
   "name": {"kind": "string"}, "kind": {"kind": "string", "const": "Route"}, "tier": {"kind": "integer", "default": 2},
   "key": {"kind": "string", "secret": true}, "pin": {"kind": "integer", "secret": true}, "tree": {"ref": "Tree"}}}}},
 "types": {
  "Tree": {"kind": "object", "fields": {"size": {"kind": "integer"}, "children": {"kind": "list", "elem": {"ref": "Tree"}}, "loop": {"ref": "Loop"}}},
  "Loop": {"kind": "union", "options": [{"ref": "Loop"}, {"kind": "boolean"}]}}}`

type fields = map[string]value.Value

func load(t testing.TB) *shape.Package {
	t.Helper()
	var first, second shape.Package
	if err := json.Unmarshal([]byte(schema), &first); err != nil {
		t.Fatal(err)
	}
	cached, err := json.Marshal(&first)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(cached, &second); err != nil {
		t.Fatal(err)
	}
	return &second
}

func route(t testing.TB) *shape.Type { return load(t).Resources["aws:ec2/route:Route"].Inputs }

func parse(t testing.TB, text string) value.Value {
	t.Helper()
	var data any
	if err := json.Unmarshal([]byte(text), &data); err != nil {
		t.Fatal(err)
	}
	return value.From(data)
}

func bare(text string) value.Value { return value.String(text).Spelled(text) }

// outcome is the conformed value, or the problems.
func outcome(t *shape.Type, v value.Value) string {
	got, problems := t.Conform(v)
	if len(problems) == 0 {
		return got.String()
	}
	var lines []string
	for _, problem := range problems {
		lines = append(lines, problem.Error())
	}
	return strings.Join(lines, "\n")
}

func TestScalars(t *testing.T) {
	of := func(kind shape.Kind) *shape.Type { return &shape.Type{Kind: kind} }
	portOrName := &shape.Type{Kind: shape.Union, Options: []*shape.Type{of(shape.String), of(shape.Integer)}}
	tooBig := "the value is an integer beyond 2^53, which would lose digits as a number (quote it, so that it is sent as text; in an expression, use string())"
	noWay := "the value is an integer beyond 2^53, which would lose digits as a number (this takes only a number, " +
		"and Pulumi carries none exactly beyond ±9007199254740992: choose a smaller one, or a property that takes text)"
	vpc := value.Resource("urn", fields{"id": value.String("vpc-1")})
	for _, c := range []struct {
		to   *shape.Type
		from value.Value
		want string
	}{
		{of(shape.String), value.Number(1.1).Spelled("1.10"), `"1.10"`},
		{of(shape.String), value.Bool(true).Spelled("True"), `"True"`},
		{of(shape.String), value.Int(1048576), `"1048576"`},
		{of(shape.String), value.Int(1<<53 + 1), `"9007199254740993"`},
		{of(shape.Boolean), bare("yes"), `true`},
		{of(shape.Boolean), bare("Off"), `false`},
		{of(shape.Boolean), value.String("yes"), `the value must be a boolean, not "yes" (write true or false, without quotes)`},
		{of(shape.Integer), bare("007"), `7`},
		{of(shape.Integer), bare("080"), `80`},
		{of(shape.Integer), bare("0400"), `the value must be an integer, not "0400" (a leading zero can mean octal: write 256 if it does, as in a file mode, and 400 if not)`},
		{of(shape.Number), bare("0400").Secret(), `the value must be a number, not a secret string (write a number here)`},
		{of(shape.Integer), value.String("010").Marked(value.Marks{Sources: []addr.Address{{}}}), `10`},
		{of(shape.Integer), value.String("7").Marked(value.Marks{Sources: []addr.Address{{}}}), `7`},
		{of(shape.Integer), value.Number(1.5), `the value must be an integer, not 1.5 (write an integer here)`},
		{of(shape.Number), bare("00.5"), `0.5`},
		{of(shape.Integer), value.Int(1 << 53), `9007199254740992`},
		{of(shape.Integer), bare("099999999999999999999"), noWay},
		{of(shape.Number), value.Int(7227701560655103597), noWay},
		{of(shape.Number), value.String("7227701560655103597"), noWay},
		{portOrName, value.Int(7227701560655103597), `"7227701560655103597"`},
		{nil, value.Int(-1<<53 - 1), tooBig},
		{nil, value.Number(1e20).Spelled("100000000000000000000"), tooBig},
		{nil, bare("007"), `"007"`},
		{portOrName, value.Int(80), `80`},
		{portOrName, value.Int(1<<53 + 1), `"9007199254740993"`},
		{portOrName, value.List(), `the value must be a string or an integer, not a list (write a string or an integer here)`},
		{of(shape.Integer), value.Unknown(), `"(known after apply)"`},
		{of(shape.Reference), vpc, `{"id":"vpc-1"}`},
		{of(shape.String), vpc, "the value must be a string, not a resource (name one of its outputs, such as `.id`)"},
		{&shape.Type{Kind: shape.String, Enum: []any{"gp2", "standard"}}, bare("standrd"), "the value cannot be \"standrd\" (did you mean `standard`?)"},
	} {
		if got := outcome(c.to, c.from); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.from, got, c.want)
		}
	}
}

func TestObjects(t *testing.T) {
	for from, want := range map[string]string{
		`{"name": 1, "key": "k"}`:                                   `{"key":"(secret)","kind":"Route","name":"1","tier":2}`,
		`{"nane": "a"}`:                                             "`nane` is not a known property (did you mean `name`?)",
		`{"name": null}`:                                            "`name` is required (add `name:` with a string)",
		`{"name": "a", "kind": "X"}`:                                "`kind` cannot be \"X\" (use one of Route)",
		`{"name": "a", "pin": "hunter2"}`:                           "`pin` must be an integer, not a secret string (write a whole number without quotes, or convert text with int())",
		`{"name": "a", "tree": {"loop": 1}}`:                        "`tree.loop` must be a boolean, not 1 (write a boolean here)",
		`{"name": "a", "tree": {"children": [{}, {"size": true}]}}`: "`tree.children[1].size` must be an integer, not true (write an integer here)",
	} {
		if got := outcome(route(t), parse(t, from)); got != want {
			t.Errorf("%s\n got %s\nwant %s", from, got, want)
		}
	}
}

func TestMarksStayAndSecretsAreNotQuoted(t *testing.T) {
	sources := []addr.Address{{}}
	got, _ := route(t).Conform(value.Map(fields{"name": value.Int(1).Marked(value.Marks{Secret: true, Sources: sources}), "key": value.Unknown()}))
	if marks := got.Get("name").Marks(); !marks.Secret || len(marks.Sources) != 1 || !got.Get("key").IsSecret() || got.IsSecret() {
		t.Errorf("marks were lost or spread: %s", got)
	}
	tree := parse(t, `{"hunter2": 1, "size": "hunter2"}`).Secret()
	if text := outcome(route(t), value.Map(fields{"name": bare("a"), "tree": tree})); strings.Contains(text, "hunter2") || !strings.Contains(text, "tree.size") {
		t.Error(text)
	}
}

func TestTheKeysOfASecretEnvironmentAreNotQuoted(t *testing.T) {
	command, _ := shape.Builtin().Resource("platc:Command")
	inputs := value.Map(fields{"create": bare("a"), "environment": parse(t, `{"hunter 2": ""}`).Secret()})
	if text := outcome(command.Inputs, inputs); !strings.HasPrefix(text, "`environment.(secret)` is not a name") {
		t.Error(text)
	}
}

func TestAValueThatFitsCostsNoAllocation(t *testing.T) {
	inputs, v := route(t), parse(t, `{"name": "a", "kind": "Route", "tier": 1, "tree": {"children": [{"size": 1}]}}`)
	if n := testing.AllocsPerRun(10, func() { inputs.Conform(v) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestTokens(t *testing.T) {
	aws := load(t)
	for token, want := range map[string]string{
		"aws:ec2:Route": "aws:ec2/route:Route", "aws:ec2/route:Route": "aws:ec2/route:Route", "aws:Route": "",
		"aws:Vpc": "aws:index/vpc:Vpc", "aws:index:Vpc": "aws:index/vpc:Vpc", "aws:vpc": "", "": "",
		"aws:core/v1:ConfigMap": "aws:core/v1:ConfigMap", "aws:core:ConfigMap": "",
	} {
		if found, ok := aws.Resource(token); ok != (want != "") || ok && found.Token != want {
			t.Errorf("%s gave %v, want %s", token, found, want)
		}
	}
	var short []string
	for _, token := range append(aws.ResourceTokens(), shape.FullToken("platc:Command")) {
		short = append(short, shape.ShortToken(token))
	}
	if want := []string{"aws:core/v1:ConfigMap", "aws:ec2:Route", "aws:Vpc", "aws:s3:Bucket", "platc:Command"}; !slices.Equal(short, want) {
		t.Errorf("got %v", short)
	}
}

func TestField(t *testing.T) {
	tree, _ := route(t).Field("tree")
	if _, ok := tree.Field("colour"); ok || !slices.Equal(tree.FieldNames(), []string{"children", "loop", "size"}) {
		t.Errorf("fields: %v", tree.FieldNames())
	}
	for _, open := range []*shape.Type{nil, {}, {Kind: shape.Map}} {
		if _, ok := open.Field("colour"); !ok {
			t.Errorf("%v refuses a field", open)
		}
	}
}

func TestBuiltinRules(t *testing.T) {
	for _, c := range [][3]string{
		{"platc:Command", `{"create": ["sleep", 1], "environment": {"N": 2}}`, `{"create":["sleep","1"],"environment":{"N":"2"}}`},
		{"platc:Command", `{}`, "`create` is required"},
		{"platc:Command", `{"create": []}`, "`create` must name something to run"},
		{"platc:Command", `{"create": ["a", null]}`, "`create[1]` must be a string"},
		{"platc:Command", `{"create": {}}`, "`create` must be a string or a list"},
		{"platc:Command", `{"create": "a", "retries": -1}`, "`retries` must be from 0"},
		{"platc:Command", `{"create": "a", "environment": {"A=B": ""}}`, "`environment.A=B` is not a name"},
		{"platc:Random", `{"length": 0}`, "`length` must be from 1"},
		{"platc:Random", `{"alphabet": ""}`, "`alphabet` must not be empty"},
		{"platc:File", `{"path": "out/"}`, "`path` must name a file"},
		{"platc:File", `{"path": "a", "mode": 648}`, "`mode` is not a file mode"},
	} {
		resource, _ := shape.Builtin().Resource(c[0])
		if got := outcome(resource.Inputs, parse(t, c[1])); !strings.HasPrefix(got, c[2]) {
			t.Errorf("%s\n got %s\nwant %s", c[1], got, c[2])
		}
	}
	file, _ := shape.Builtin().Resource("platc:File")
	for _, mode := range []value.Value{bare("0644"), value.Int(644), value.String("0644"), value.String("644"), value.Int(0o644).Spelled("0o644")} {
		if got := outcome(file.Inputs, value.Map(fields{"path": bare("a"), "mode": mode})); got != `{"mode":"0644","path":"a"}` {
			t.Errorf("%s gave %s", mode.Text(), got)
		}
	}
}
