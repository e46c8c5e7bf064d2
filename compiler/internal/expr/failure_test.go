package expr

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

type mistakeCase struct {
	source string
	code   diag.Code
	// marked is the text that the mistake points at, and says is part of its message or help.
	marked, says string
}

func (c mistakeCase) check(t *testing.T, mistakes diag.List) {
	t.Helper()
	if len(mistakes) != 1 {
		t.Fatalf("got %d mistakes: %v", len(mistakes), mistakes)
	}
	d := mistakes[0]
	line := []rune(strings.Repeat(" ", 4) + c.source)
	marked := string(line[d.At.Col-1 : d.At.Col-1+d.At.Len])
	if text := d.Message + " | " + d.Help; d.Code != c.code || marked != c.marked || !strings.Contains(text, c.says) {
		t.Errorf("got [%s] at %q: %s\nwant [%s] at %q: %s", d.Code, marked, text, c.code, c.marked, c.says)
	}
}

func evalMistakes(t *testing.T, template *Template) diag.List {
	t.Helper()
	got, err := template.Eval(newScope())
	var mistakes diag.List
	if !errors.As(err, &mistakes) || got.Kind() != value.KindUnknown {
		t.Fatalf("got %s, %v", got, err)
	}
	return mistakes
}

func TestCompileMistakes(t *testing.T) {
	for _, c := range []mistakeCase{
		{"a ${}", codeSyntax, "${}", "empty"},
		{"a ${user", codeSyntax, "${user", "never closed"},
		{"${user + '", codeSyntax, "${user + '", "quote the value"},
		{"${user +}", codeSyntax, "${user +}", "ends too early"},
		{"é ${'é' + user stage}", codeSyntax, "stage", "cannot be read"},
		{"${user = 'a'}", codeSyntax, "=", "=="},
		{"${true and false}", codeSyntax, "and", "&&"},
		{"${env(“A”)}", codeSyntax, "“", "curly quotes"},
		{"${vars[${user}]}", codeSyntax, "$", "without another"},
		{"${user{}}", codeSyntax, "{", "write a map"},
		{"${parms.n}", codeUnknownName, "parms", "did you mean params?"},
		{"${HOME}", codeUnknownName, "HOME", "env('HOME')"},
		{"${[1].map(x, x-1)}", codeUnknownName, "x-1", "x - 1"},
		{"${[1].map(x, 1) + x}", codeUnknownName, "x", "no name x"},
		{"${false && tojson(1)}", codeUnknownName, "tojson", "did you mean toJson?"},
		{"${math.flor(1)}", codeUnknownName, "math.flor", "math.floor"},
		{"${params.n-size(user)}", codeUnknownName, "n-size", "n - size"},
		{"${now()}", codeUnknownName, "now", "no function now"},
		{"${merge(vars)}", codeSyntax, "merge(vars)", "merge(map, map"},
		{"${split(user, ',')}", codeSyntax, "split(user, ',')", "string.split(string)"},
		{"${has(user)}", codeSyntax, "has(user)", "has(a.b)"},
		{"${[1].map(1, 2)}", codeSyntax, "map(1, 2)", "list.map(x"},
	} {
		t.Run(c.source, func(t *testing.T) {
			template, mistakes := Compile(document(t, c.source))
			c.check(t, mistakes)
			if got, err := template.Eval(newScope()); err != nil || got.Known() || len(template.AllRefs()) > 0 || template.Constant() {
				t.Errorf("a bad scalar gave %s, %v, and refers to %v", got, err, template.AllRefs())
			}
		})
	}
}

func TestEvalMistakes(t *testing.T) {
	for _, c := range []mistakeCase{
		{"a ${ components.logs.id }", "not-ordered", "components.logs.id", "logs is not ordered | order it"},
		{"${'é' + params['nope'] + 'x'}", codeUnknownName, "params['nope']", "no such name"},
		{"${params.n-1}", codeUnknownName, "params.n-1", "n - 1"},
		{"${resources.boot-order.count-1}", codeUnknownName, "resources.boot-order.count-1", "count - 1"},
		{"${resources.boot-order.cont}", codeUnknownName, "resources.boot-order.cont", "did you mean count?"},
		{"${has(params.nope.x)}", codeUnknownName, "params.nope.x", "no such name"},
		{"${locals.?broken}", codeFailed, "locals.?broken", "crashed"},
		{"${locals.broken || true}", codeFailed, "locals.broken", "crashed"},
		{"${resources.off.id}", codeFailed, "resources.off.id", "`when` is false"},
		{"${params.xs[3]}", codeFailed, "params.xs[3]", "no item 3 in a list of 3"},
		{"${params.xs.id}", codeFailed, "params.xs.id", "indexed by an integer"},
		{"a ${params.none}", codeFailed, "${params.none}", "null, which cannot be part of text"},
		{"a ${params.?nope}", codeFailed, "${params.?nope}", "absent optional"},
		{"a ${locals.list}", codeFailed, "${locals.list}", "join()"},
		{"a ${vars}", codeFailed, "${vars}", "toJson()"},
		{"cp ${textAsset('a')} b", codeFailed, "${textAsset('a')}", "its .path"},
		{"${textAsset('a').path}", codeUnknownName, "textAsset('a').path", "an asset with no file"},
		{"a ${resources.new}", codeFailed, "${resources.new}", ".id"},
		{"${1 + size(user + 1)}", codeFailed, "user + 1", "+ does not work on a string and an integer"},
		{"${params.password + 1}", codeFailed, "params.password + 1", "a string and an integer"},
		{"${params.?n + 1}", codeFailed, "params.?n + 1", "orValue"},
		{"${params.?n == 3}", codeFailed, "params.?n == 3", "orValue"},
		{"${user.orValue(1)}", codeFailed, "user.orValue(1)", "needs an optional"},
		{"${user && true}", codeFailed, "user", "must be true or false"},
		{"${params.n / 0}", codeFailed, "params.n / 0", "division by zero"},
		{"${1.0 / 0}", codeFailed, "1.0 / 0", "finite"},
		{"${double('NaN')}", codeFailed, "double('NaN')", "finite"},
		{"${[9007199254740993]}", codeFailed, "${[9007199254740993]}", "string()"},
		{"${base64.decode('/w==')}", codeFailed, "${base64.decode('/w==')}", "not UTF-8"},
		{"${string}", codeFailed, "${string}", "a type"},
		{"${[1, 1].transformMapEntry(i, v, {v:i})}", codeFailed, "[1, 1].transformMapEntry(i, v, {v:i})", "twice"},
		{"${[1, 'a'].sort()}", codeFailed, "[1, 'a'].sort()", "an integer and a string"},
		{"${merge(vars, 1)}", codeFailed, "merge(vars, 1)", "takes maps"},
		{"${fromJson('1 2')}", codeFailed, "fromJson('1 2')", "more after"},
		{"${fromJson('[1')}", codeFailed, "fromJson('[1')", "not valid JSON"},
		{`${fromYaml('a\n---\nb')}`, codeFailed, `fromYaml('a\n---\nb')`, "more after"},
		{"${fromYaml('&a [*a]')}", codeFailed, "fromYaml('&a [*a]')", "100 levels"},
		{"${fromYaml('{a, a}')}", codeFailed, "fromYaml('{a, a}')", "twice"},
		{"${cidrSubnet('10.0.0.0/16', 2, 4)}", codeFailed, "cidrSubnet('10.0.0.0/16', 2, 4)", "no room"},
		{"${cidrSubnet('10.0.0.0/16', 17, 0)}", codeFailed, "cidrSubnet('10.0.0.0/16', 17, 0)", "0 to 16"},
		{"${cidrSubnet('10.0.0.0', 1, 0)}", codeFailed, "cidrSubnet('10.0.0.0', 1, 0)", "not a network prefix"},
		{"${env('NOPE')}", codeUnknownName, "env('NOPE')", "NOPE is not set"},
	} {
		t.Run(c.source, func(t *testing.T) { c.check(t, evalMistakes(t, compiled(t, document(t, c.source)))) })
	}
}

func TestMistakesOfTheScopeKeepTheirPlaces(t *testing.T) {
	if got := evalMistakes(t, compiled(t, scalar("${locals.bad}"))); got.Error() != "other:9:1: the cause" {
		t.Errorf("got %v", got)
	}
}

func TestMistakesNeverQuoteSecrets(t *testing.T) {
	for _, source := range []string{
		"int(S)", "timestamp(S)", "duration(S)", "'a'.matches('(' + S)", "vars[S]", "env(S)", "file(S)", "fromJson(S)", "fromYaml('*' + S)",
		"cidrSubnet(S, 1, 1)", "{S: 1, S: 2}", "locals.vault.hunter", "user[S]", "null[S]", "'%d'.format([S])", "locals.vault.map(k, int(k))",
		"params.xs[N]", "params.xs.slice(0, N)", "user.substring(N)", "user.charAt(N)", "N * 9007199254740", "cidrSubnet('10.0.0.0/8', N, 1)",
		"{S: 1}.hunter", "merge({}, locals.vault).hunter",
	} {
		text := strings.NewReplacer("(S", "(params.password", "[S", "[params.password", " S", " params.password", "{S", "{params.password", "N", "locals.number").Replace(source)
		mistakes := evalMistakes(t, compiled(t, scalar("${"+text+"}")))
		if said := fmt.Sprintf("%#v", mistakes); strings.Contains(said, password) || strings.Contains(said, "7654321") {
			t.Errorf("%s: %s", source, said)
		}
	}
}

func TestCostLimit(t *testing.T) {
	doubled := func(start, step string) string {
		return "cel.bind(a, " + start + ", " + strings.Repeat("cel.bind(a, "+step+", ", 60) + "a" + strings.Repeat(")", 61)
	}
	laughs := "a0: &a0 [x, x]"
	for i := 1; i < 40; i++ {
		laughs += fmt.Sprintf(`\na%d: &a%d [*a%d, *a%d]`, i, i, i-1, i-1)
	}
	for name, source := range map[string]string{
		"range":    "lists.range(9000000000000000000)",
		"loops":    "cel.bind(r, lists.range(9000), r.all(a, r.all(b, r.all(c, true)))) || true",
		"text":     doubled("user", "a + a"),
		"list":     doubled("[user]", "a + a"),
		"sharing":  doubled("user", "[a, a]"),
		"equality": doubled("user", "[a, a]") + " == " + doubled("user", "[a, a]"),
		"replace":  "cel.bind(s, lists.range(9000).join(), s.replace('', s))",
		"join":     "lists.range(9000).join(lists.range(9000).join())",
		"aliases":  "fromYaml('" + laughs + "')",
	} {
		t.Run(name, func(t *testing.T) {
			if got := evalMistakes(t, compiled(t, scalar("${"+source+"}"))); got[0].Code != codeCost {
				t.Errorf("got %v", got)
			}
		})
	}
	checkTable(t, "${lists.range(100000).map(i, 'disk-' + string(i)).distinct().sort().size()} => 100000")
}
