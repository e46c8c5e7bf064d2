package expr

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

const portedTable = `
	${[coalesce(params.none, params.?nope, '', 'x'), coalesce(params.?n, 1), coalesce(0, 1), coalesce(false, 1), coalesce([], 1)]} => ['x' 3 0 false []]
	${[coalesce(params.none, ''), coalesce('', params.?nope), coalesce(user, resources.off.id)]} => ['' null 'ann']
	${[coalesce(resources.later, 1), coalesce(1, resources.later), coalesce(null, resources.later)]} => [?@later 1 ?@later]
	${[coalesce(params.password, 1), coalesce(secret(''), 1), coalesce(1, params.password), coalesce(resources.disks.x.?nope, 1)]} => ['hunter2'! 1! 1 1@x]
	${[compact(['a', '', null, params.?nope, params.?n, 0, []]), [params.password, 'p', ''].compact(), compact([secret(''), 1])]} => [['a' 3 0 []] ['hunter2'! 'p'] [1]!]
	${[compact(locals.list), compact(resources.later), compact([[resources.later], ''])]} => [?!@later ?@later [[?@later]]]
	${[keys(params.tags), params.tags.values(), keys({}), keys(locals.mixed), values(locals.mixed)]} => [['Z' 'a' 'b' 'é'] ['0' '1' '2' '3'] [] ['later' 'plain' 'secret'] [?@later 'p' 'hunter2'!]]
	${[keys(locals.vault)[0], values(locals.vault)[0], keys(resources.new), values(resources.later), values(resources.disks)[0].id]} => ['hunter2'! 'hunter2'! ?@new ?@later 'ix'@x]
	${[sum([]), sum(params.xs), [0.5, 1, params.ratio].sum(), sum([1, locals.number]), sum([1, resources.later])]} => [0 6 2 7654322! ?@later]
	${deepMerge({'a': {'x': 1, 'l': [1], 'm': {'p': 1}}, 'b': {'x': 1}, 'c': 1, 'd': 1}, null, {'a': {'l': [2], 'm': {'q': 2}}, 'b': null, 'c': {'x': 1}, 'd': params.?nope})} => {a:{l:[2] m:{p:1 q:2} x:1} b:null c:{x:1} d:1}
	${[deepMerge({'a': locals.mixed}, {'a': {'plain': 1}}), deepMerge({'a': locals.vault, 'b': 1}, {'a': {}}).transformList(k, v, k == 'a' ? size(v) : v)]} => [{a:{later:?@later plain:1 secret:'hunter2'!}} [1! 1]]
	${[deepMerge({'a': {'x': params.password}, 'b': 1}, {'a': resources.later}), deepMerge({'a': 1}, resources.later)]} => [{a:?!@later b:1} ?@later]
	${cel.bind(m, deepMerge(resources.later, {'a': {'x': 1}}), [m.a.x, m.a.y, m.b, size(m.a)])} => [1@later ?@later ?@later ?@later]
	${deepMerge({'a': 1, 'b': 1}, merge(resources.later, {'b': 2}))} => {a:? b:2}…@later
	${[deepMerge({'a': textAsset('x')}, {'a': textAsset('')}).a == textAsset(''), deepMerge({'a': {'x': 1}}, {'a': resources.disks.x}).a]} => [true &urn:x@x]
	${['aab'.trimPrefix('a'), trimSuffix('abb', 'b'), 'a'.trimSuffix('x'), indent(2, 'a\nb\n'), urlEncode('a b/é&=+~'), md5('abc')]} => ['ab' 'ab' 'a' 'a\n  b\n  ' 'a+b%2F%C3%A9%26%3D%2B~' '900150983cd24fb0d6963f7d28e17f72']
	${[regex.replace('a-b-c', r'(\w)-', r'\1\1'), regex.replace('aaa', 'a', 'b', 2.0), regex.extract('v12', r'v(\d+)'), regex.extract('v', r'\d').orValue('-'), regex.extractAll('1 22', r'\d+')]} => ['aabbc' 'bba' '12' '-' ['1' '22']]
	${[cidrHost('10.12.112.9/20', 268), cidrHost('10.0.0.0/24', -1), cidrHost('10.0.0.0/24', -256), cidrHost('fd00::/56', 34)]} => ['10.12.113.12' '10.0.0.255' '10.0.0.0' 'fd00::22']
	${['10.1.2.3', '10.1.0.0/16', '10.0.0.0/8', '10.0.0.0/7', '11.0.0.0', 'fd00::1', '::ffff:10.0.0.1'].map(x, cidrContains('10.0.0.0/8', x))} => [true true true false false false true]
	${'%02d %03d %02d %%02d %4s|%-4s|%06.2f %04x %02d%%'.format([7, -5, 123, 'é', params.version, 3.14159, 255, 2.0])} => '07 -05 123 %02d    é|1.10|003.14 00ff 02%'
	${[fromYamlAll('---\na: 1\n---\n# nothing\n---\n- 012\n---\n'), fromYamlAll(''), yaml.parse('a\n---\nb').hasValue()]} => [[{a:1} ['012']] [] false]
	${[env('HOME', 'd'), env('NOPE', 1), env('NOPE', null), env('HOME', resources.later), env('NOPE', resources.later), env(resources.later, 1)]} => ['/home/ann' 1 null '/home/ann' ?@later ?@later]
	${[env('HOME', params.password), env('NOPE', params.password), env(params.password, 1)]} => ['/home/ann'! 'hunter2'! 1!]
	${[template('a.txt', {'user': 'bob'}), template('=$${x} ${list.map(x, x + n).join()} ${type(n) == int} ${json.size()}', {'list': [1], 'n': 1, 'json': ''})]} => ['bob\n' '${x} 2 true 0']
	${['plain', 'secret', 'later'].map(k, template('=${' + k + '}', locals.mixed) + k)} => ['pplain' 'hunter2secret'! ?@later]
	${[template('=${a}', resources.later), template(resources.later, locals.mixed), template('=${a}', {'a': params.code}), template('=${a.orValue(1)}', {'a': params.?nope})]} => [?@later ?!@later '${user}' '1']
	${['a-b'].map(regex, [regex.replace('-', '_'), regex.replace('-', '_', 1), regex.size()])} => [['a_b' 'a_b' 3]]
	${cel.bind(keys, 1, cel.bind(template, 2, [3].map(coalesce, [4].map(sum, sum([keys, template, coalesce, sum])))))} => [[10]]
	${toYaml(['12e34567', '0x123456789abcdef012', '0o7777777777777777777777777', '1.0e+999', '1:30.5', '1.2.3', '10.0.0.1', '.', 'e5', '0xg', '1e', '12e3f'])} => '- "12e34567"\n- "0x123456789abcdef012"\n- "0o7777777777777777777777777"\n- "1.0e+999"\n- "1:30.5"\n- 1.2.3\n- 10.0.0.1\n- .\n- e5\n- 0xg\n- 1e\n- 12e3f\n'`

func TestPortedFunctions(t *testing.T) { checkTable(t, portedTable) }

func TestFunctionsOfTextPassOnSecretsAndUnknowns(t *testing.T) {
	for _, call := range []string{
		"X.trimPrefix('a')", "'a'.trimSuffix(X)", "indent(1, X)", "urlEncode(X)", "md5(X)", "regex.replace('a', 'a', X)", "regex.extract('a', X)",
		"regex.extractAll(X, '.')", "cidrHost(X, 1)", "cidrContains('10.0.0.0/8', X)", "'%20s'.format([X])", "fromYamlAll(X)", "template('=${a}', {'a': X})",
	} {
		for argument, want := range map[string]string{"secret('10.0.0.0/8')": "!", "resources.later": "?@later", "secret(resources.later)": "?!@later"} {
			source := strings.Replace(call, "X", argument, 1)
			if got, err := compiled(t, scalar("${"+source+"}")).Eval(newScope()); err != nil || !strings.HasSuffix(show(got), want) {
				t.Errorf("%s gives %s, %v", source, show(got), err)
			}
		}
	}
}

func TestMistakesWithPortedFunctions(t *testing.T) {
	for source, says := range map[string]string{
		"max(1, 2)": "math.greatest", "templatefile('a', {})": "template('path'", "toBase64('a')": "base64.encode", "cidrhost('', 1)": "cidrHost",
		"var.name": "params.NAME", "pulumi.stack": "stage", "[for x in y : x]": "list.map", "regex.find('a')": "no function regex.find",
		"coalesce(1)": "coalesce(value", "keys([1])": "takes a map", "sum(['1'])": "must be a number", "sum([9223372036854775807, 1])": "overflow",
		"deepMerge({}, [])": "takes maps", "indent(-1, '')": "cannot indent", "cidrHost('10.0.0.0/30', 4)": "4 addresses", "cidrHost('10.0.0.0/30', -5)": "no host",
		"cidrContains('10.0.0.0/8', 'x')": "neither", "regex.replace('a', '(', '')": "missing closing", "'%02d'.format(['a'])": "format failed",
		`fromYamlAll('a\n---\n[')`: "not valid YAML", "template('nope', {})": "cannot read nope", "template('a.txt', [])": "write it as",
		"template('a.txt', {'usr': 1})":            "a.txt:1:3: the template is given no value user | did you mean usr?",
		`template('=\né ${true || params.n}', {})`: "2:13: the template is given no value params", "template('=${env(\"A\")}', {})": "cannot call env()",
		"template('=%{ if a }', {})": "directives", "template('=${', {})": "never closed", "template('=${a}', {'a': null})": "cannot be part of text",
		"template('=${int(a)}', {'a': params.password})": "withheld", "template(params.password, {})": "withheld", "template('=${hunter}', locals.vault)": "add it",
		"template('=${' + params.password + '}', {})": "withheld", "regex.extract('a', '(' + params.password)": "withheld", "cidrHost(params.password, 1)": "withheld",
	} {
		template, mistakes := Compile(scalar("${" + source + "}"))
		if len(mistakes) == 0 {
			mistakes = evalMistakes(t, template)
		}
		if said := mistakes[0].Message + " | " + mistakes[0].Help; !strings.Contains(said, says) || strings.Contains(said, password) {
			t.Errorf("%s: %s", source, said)
		}
	}
}

func TestHintsNameFunctionsThatExist(t *testing.T) {
	for name, spelling := range foreignFunctions {
		if functions()[name] != nil && functions()[name].global != nil {
			t.Errorf("%s is a function, so its hint is never shown", name)
		}
		for _, call := range regexp.MustCompile(`((?:(?:math|lists|regex|base64)\.)?\w+)\(`).FindAllStringSubmatch(spelling, -1) {
			if _, isForm := forms[call[1]]; functions()[call[1]] == nil && !isForm && call[1] != "has" && call[1] != "coalesce" {
				t.Errorf("the hint for %s calls %s", name, call[1])
			}
		}
	}
	_, mistakes := Compile(document(t, "{'fn::toJSON': {}, 'Fn::Join': []}"))
	if len(mistakes) != 1 || !mistakes[0].Warning || !strings.Contains(mistakes[0].Help, "${toJson(value)}") {
		t.Errorf("got %#v", mistakes)
	}
}

func TestWarnings(t *testing.T) {
	for source, want := range map[string]diag.Code{
		"params.?none.orValue('x')": codeDefaultSkipped, "params.xs.map(x, {'a': null}.?a.orValue(x))": codeDefaultSkipped,
		"template('=${a.?b.orValue(1) == null}', {'a': {'b': null}})": codeDefaultSkipped,
		"params.?none.orValue(null)":                                  "", "params.?nope.orValue('x')": "", "params.?n.orValue(1)": "", "params.on ? 1 : params.?none.orValue(1)": "",
		"fromYaml('a: !Ref b')": codeTagDropped, `fromYamlAll('a\n---\n!If [a]')`: codeTagDropped, "yaml.parse('!' + params.password + ' a')": codeTagDropped,
		"fromYaml('{a: !!str 1, b: 2026-01-02, c: \"!Ref b\"}')": "",
	} {
		scope := newScope()
		_, err := compiled(t, scalar("${"+source+"}")).Eval(scope)
		var got diag.Code
		for _, d := range scope.warnings {
			got += d.Code
		}
		if said := fmt.Sprintf("%#v", scope.warnings); err != nil || got != want || scope.warnings.HasErrors() || strings.Contains(said, password) {
			t.Errorf("%s: %v, %s", source, err, said)
		}
	}
}

func TestCoalesceRefersOnlyToWhatItMayGive(t *testing.T) {
	template := compiled(t, scalar("${coalesce(params.none, resources.later, user, vars.zone)}"))
	var names []string
	for _, ref := range template.Refs(newScope()) {
		names = append(names, strings.Join(ref.Path, "."))
	}
	if got := strings.Join(names, " "); got != "params.none resources.later user" || len(template.SureRefs()) != 1 {
		t.Errorf("got %s, and for sure %v", got, template.SureRefs())
	}
}

func TestNewNamesLeaveScriptsAlone(t *testing.T) {
	for script, warns := range map[string]bool{
		"${keys} ${values[@]} ${sum:-0} ${template%.tpl} ${md5} ${regex} ${indent// /}": false,
		"${md5(var.a)}": true, "${regex.replace(a)}": true, "${coalesce(var.a, 1)}": true,
	} {
		template, mistakes := CompileScript(scalar(script))
		if got, _ := template.Eval(nil); mistakes.HasErrors() || len(mistakes) > 0 != warns || !got.Equal(value.String(script)) {
			t.Errorf("%s gives %s, %v", script, got, mistakes)
		}
	}
}

// A search that is paid for must be the one that package regexp then makes.
func FuzzWalk(f *testing.F) {
	for _, source := range []string{`a*b|a`, `^a+|b`, `(?m)^\w+$`, `\bé?b\B`, `(a|ab)(c|bcd)?`, `x*`, `(?s).+?b`, `(?i)[^B]{2,3}$`, `.\n`, ``} {
		f.Add(source, "aab abcd\nébb\naa")
	}
	f.Fuzz(func(t *testing.T, source, text string) {
		e := evaluator{budget: costLimit}
		p, failed := e.pattern("matches", source)
		if failed.err != nil || strings.ToValidUTF8(text, "") != text {
			return
		}
		from := 0
		for _, match := range p.regexp.FindAllStringIndex(text, -1) {
			w := walk{pattern: p}
			if end := w.search(text, from, costLimit); end == from && match[1] > from {
				return // an empty match that regexp passes over
			} else if end != match[1] {
				t.Fatalf("from %d the walk ends at %d, and the match is %v", from, end, match)
			}
			from = match[1]
		}
	})
}
