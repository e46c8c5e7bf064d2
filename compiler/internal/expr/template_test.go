package expr

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

func checkValue(t *testing.T, template *Template, want string) {
	t.Helper()
	if got, err := template.Eval(newScope()); err != nil || show(got) != want {
		t.Errorf("got %s, %v; want %s", show(got), err, want)
	}
}

func TestStructure(t *testing.T) {
	for _, c := range []struct{ yaml, want string }{
		{"a: ${null}\nb: null\nc: ${params.?nope}\nd: ['${params.none}', null, 1.10]", "{b:null d:[null 1.10]}"},
		{"a: ${params.password}\nb: ${resources.later}\nc: ${user}", "{a:'hunter2'! b:?@later c:'ann'}"},
		{"a: ${resources.boot-order.?nope}", "{}@boot-order"},
		{"${user}: 1\nx-${params.n}: 2\n$${a}: 3", "{${a}:3 ann:1 x-3:2}"},
		{"${params.password}: 1", "{hunter2:1}!"},
		{"${resources.later}: ${lookups.ids}\nb: 1", "?@ids@later"},
		{"a: |\n  ${params.n +\n  1}", `{a:'4\n'}`},
	} {
		t.Run(c.yaml, func(t *testing.T) { checkValue(t, compiled(t, document(t, c.yaml)), c.want) })
	}
}

func TestEveryFailingScalarIsReported(t *testing.T) {
	yaml := "a: ${params.x}\nb: ${user}\nc: ['${vars.y} ${vars.z}']\nd: {ann: 1, '${user}': 2}\ne: {'${null}': 1}"
	got, err := compiled(t, document(t, yaml)).Eval(newScope())
	if want := "{a:? b:'ann' c:[?] d:? e:?}"; show(got) != want {
		t.Errorf("got %s, want %s", show(got), want)
	}
	var places []string
	for line := range strings.Lines(fmt.Sprint(err)) {
		places = append(places, strings.TrimPrefix(strings.Fields(line)[0], "platform.yaml:"))
	}
	if got, want := strings.Join(places, " "), "4:10: 6:12: 6:22: 7:17: 8:9:"; got != want {
		t.Errorf("got %s, want %s\n%v", got, want, err)
	}
}

func TestLeftOutTemplate(t *testing.T) {
	template := compiled(t, nil)
	checkValue(t, template, "null")
	_, found := template.At(value.Path{{Key: "a"}})
	if template != nil || found || !template.Constant() || template.Without(value.Path{{Key: "a"}}) != nil ||
		template.Refs(newScope()) != nil || template.Calls() != nil {
		t.Error("a nil template is not empty")
	}
	checkValue(t, Object(diag.Span{}, []string{"a", "${b}", "c"}, []*Template{nil, compiled(t, scalar("${user}")), compiled(t, scalar("${null}"))}), "{${b}:'ann'}")
}

func TestAtAndWithout(t *testing.T) {
	whole := compiled(t, document(t, "a: {b: '${user}', c: [1, 2]}"))
	for _, c := range []struct {
		path, at, without string
		constant          bool
	}{
		{"a.b", "'ann'", "{a:{c:[1 2]}}", true},
		{"a.c[0]", "1", "{a:{b:'ann' c:[2]}}", false},
		{"a.b.inside", "", "{a:{b:'ann' c:[1 2]}}", false},
		{"a.c[2]", "", "{a:{b:'ann' c:[1 2]}}", false},
		{"a[0]", "", "{a:{b:'ann' c:[1 2]}}", false},
	} {
		path, err := value.ParsePath(c.path)
		if err != nil {
			t.Fatal(err)
		}
		if part, ok := whole.At(path); ok != (c.at != "") {
			t.Errorf("At(%s) is %v", path, ok)
		} else if ok {
			checkValue(t, part, c.at)
		}
		checkValue(t, whole.Without(path), c.without)
		if whole.Without(path).Constant() != c.constant {
			t.Errorf("Without(%s).Constant() is not %v", path, c.constant)
		}
	}
}

func showRefs(refs []Ref) string {
	var texts []string
	for _, ref := range refs {
		texts = append(texts, strings.TrimSuffix(fmt.Sprintf("%s?%d", strings.Join(ref.Path, "."), ref.Optional), "?0"))
	}
	return strings.Join(texts, " ")
}

func TestRefs(t *testing.T) {
	for _, c := range []struct{ source, taken, all string }{
		{"resources.a['b'].c[0].d + vars[user]", "resources.a.b.c vars user", ""},
		{"[vars.?a.b, vars.a[?'b'], has(components.a.b)]", "vars.a.b?1 vars.a.b?2 components.a.b?2", ""},
		{"params.xs.map(resources, resources.a) + cel.bind(vars, vars.a, vars.b)", "params.xs vars.a", ""},
		{"ordered('logs') ? components.logs.id : user", "user", "components.logs.id user"},
		{"params.on ? (ordered('logs') ? vars.a : vars.b) : vars.c", "params.on vars.b", "params.on vars.a vars.b vars.c"},
		{"resources.later ? vars.a : vars.b", "resources.later vars.a vars.b", ""},
		{"params.nope ? vars.a : vars.b", "params.nope vars.a vars.b", ""},
		{"[false && vars.a, true && vars.b, true || vars.c, false || vars.d]", "vars.b vars.d", "vars.a vars.b vars.c vars.d"},
		{"resources.later && false ? vars.a : vars.b", "resources.later vars.b", "resources.later vars.a vars.b"},
		{"[vars.?zone.orValue(vars.a), vars.?b.orValue(vars.c)]", "vars.zone?1 vars.b?1 vars.c", "vars.zone?1 vars.a vars.b?1 vars.c"},
		{"vars.?a.optMap(x, vars.b)", "vars.a?1", "vars.a?1 vars.b"},
		{"[true, false].map(x, x ? vars.a : ordered('logs') ? vars.b : vars.c)", "vars.a vars.c", "vars.a vars.b vars.c"},
		{"[1].map(x, ordered('logs'), vars.a)", "", "vars.a"},
		{"cel.bind(on, ordered('logs'), on ? vars.a : vars.b)", "vars.b", "vars.a vars.b"},
	} {
		template := compiled(t, scalar("${"+c.source+"}"))
		if c.all == "" {
			c.all = c.taken
		}
		if taken, all := showRefs(template.Refs(newScope())), showRefs(template.AllRefs()); taken != c.taken || all != c.all {
			t.Errorf("%s\ngot  %s | %s\nwant %s | %s", c.source, taken, all, c.taken, c.all)
		}
	}
}

func TestRefsEvaluateOnlyTheGuardsThatMatter(t *testing.T) {
	scope := newScope()
	scope.resolved = []string{}
	compiled(t, scalar("${params.on ? (vars.a ? 1 : 2) : (vars.b ? user : stage)}")).Refs(scope)
	if got := strings.Join(scope.resolved, " "); got != "params.on" {
		t.Errorf("resolved %s", got)
	}
}

func TestPlacesOfRefsAndCalls(t *testing.T) {
	template := compiled(t, document(t, "${user}: é ${ordered('a' + 'b') && file(vars.x) == env('A')}"))
	var got []string
	for _, ref := range template.AllRefs() {
		got = append(got, fmt.Sprint(ref.Path, ref.At.Col, ref.At.Len))
	}
	for _, call := range template.Calls() {
		got = append(got, fmt.Sprintf("%s %q %v %d %d", call.Name, call.Arg, call.Literal, call.At.Col, call.At.Len))
	}
	if want := `[user] 5 7, [vars x] 45 6, ordered "ab" true 18 18, file "" false 40 12, env "A" true 56 8`; strings.Join(got, ", ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
	}
}

func TestScripts(t *testing.T) {
	for script := range strings.FieldsSeq("${HOME} ${user_name} ${env:-x} ${stage:-dev} ${user-x} ${file} ${file%.txt} ${secret} " +
		"${params[@]} ${#vars} ${users} ${x:-${y}} ${ ${} $user") {
		template, mistakes := CompileScript(scalar(script))
		if len(mistakes) > 0 || !template.Constant() {
			t.Fatal(mistakes)
		}
		checkValue(t, template, "'"+script+"'")
	}
	for yaml, want := range map[string]string{"echo $${stage}": "'echo ${stage}'", "true": "'true'", "[echo, '${user}']": "['echo' 'ann']"} {
		template, _ := CompileScript(document(t, yaml))
		checkValue(t, template, want)
	}
	for _, c := range []mistakeCase{
		{"echo ${stage}", codeInScript, "${stage}", `environment: {STAGE: "${stage}"}`},
		{"echo ${user}", codeInScript, "${user}", `"$MY_USER"`},
		{"echo ${x:-${ params.disk-size }}", codeInScript, "${ params.disk-size }", "DISK_SIZE"},
		{"echo ${env('A')}", codeInScript, "${env('A')}", "VALUE"},
		{"echo ${string(params.n)}", codeInScript, "${string(params.n)}", "VALUE"},
		{"echo ${base64.encode(user)}", codeInScript, "${base64.encode(user)}", "VALUE"},
		{"echo ${stage=='a'}", codeInScript, "${stage=='a'}", "VALUE"},
		{"echo ${vars['a']", codeInScript, "${vars['a']", "VALUE"},
	} {
		_, mistakes := CompileScript(document(t, c.source))
		c.check(t, mistakes)
	}
}

func TestConcurrentUse(t *testing.T) {
	template := compiled(t, scalar("${params.xs.map(x, cel.bind(y, x + 1, y * 2))}"))
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 200 {
				checkValue(t, template, "[4 6 8]")
			}
		})
	}
	group.Wait()
}
