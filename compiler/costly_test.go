package compiler_test

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// catalogOf has a component that takes any value, and one that takes a list of small numbers.
func catalogOf(order string) files {
	return files{
		"platform": "userVars: [v, w]\nvars: {region: eu}",
		"a":        "params: {p: {}}\noutputs: {x: {value: 1, public: true}}",
		"b":        "params: {p: {type: array, items: {enum: [1, 2]}}}",
		"nested":   "params: {p: {$ref: '#/$defs/t', $defs: {t: {items: {$ref: '#/$defs/t'}, maximum: 2}}}}",
		"late":     "resources: {r: {type: platc:Random}}\noutputs: {id: {value: '${resources.r.id}', public: true}}",
		"square":   "params: {p: {}}\n" + output("${params.p.map(a, params.p.map(b, a + b))}"),
		"u":        order,
	}
}

func repeated(count int, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}

func times(count int, item string) string { return repeated(count, func(int) string { return item }) }

func ordering(value string) string { return "components: [a: {p: " + value + "}]" }

func computing(expression string) string { return ordering(fmt.Sprintf("%q", "${"+expression+"}")) }

// doubled binds s to start, with step applied to it so many times.
func doubled(start, step string, count int, body string) string {
	return "cel.bind(s, " + start + ", " + strings.Repeat("cel.bind(s, "+step+", ", count) + body + strings.Repeat(")", count+1)
}

// forever evaluates a condition until the budget runs out.
func forever(condition string) string {
	return "cel.bind(r, lists.range(5000), r.all(i, r.all(j, " + condition + " || true)))"
}

// aliased defines the anchor of a value, and a list with 10^levels of it as *top.
func aliased(value string, levels int) string {
	text := "x-0: &a0 " + value + "\n"
	for i := 1; i <= levels; i++ {
		text += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, times(10, fmt.Sprint("*a", i-1)))
	}
	return strings.Replace(text, fmt.Sprintf("&a%d ", levels), "&top ", 1)
}

func instances(count int, component, value string) string {
	return "components: [" + repeated(count, func(i int) string {
		return fmt.Sprintf("{component: %s, name: n%d, params: {p: %s}}", component, i, value)
	}) + "]"
}

// costlyOrders are small files that ask for much work. Each must be refused.
func costlyOrders() map[string]string {
	text := func(doublings int, body string) string {
		return computing(doubled("'aaaaaaaa'", "s + s", doublings, body))
	}
	withMap := func(body string) string {
		return computing("cel.bind(m, lists.range(2000).transformMapEntry(i, x, {'%0190d'.format([i]): 1}), " + body + ")")
	}
	return map[string]string{
		"one match":             text(14, "s.matches('"+strings.Repeat("a{0,999}", 200)+"b')"),
		"all matches":           text(14, "regex.replace(s, 'a*b|a', '')"),
		"groups":                text(14, "regex.extract(s, '(a?){500}b')"),
		"replacement":           text(17, "regex.replace(s, '.+', s.replace('aaaaaaaa', r'\\0'))"),
		"folded ranges":         computing(forever(`'a'.matches(r'(?i)[B-\x{1E942}]' + string(j))`)),
		"classes":               computing(forever(`'a'.matches(r'^\pL{900}$' + string(j))`)),
		"long ranges":           ordering("[" + times(40, `"${lists.range(900000)}"`) + "]"),
		"ranges that fit":       ordering("[" + times(40, `"${lists.range(400000)}"`) + "]"),
		"aliases of a loop":     aliased(`"${lists.range(700).map(i, lists.range(700).size()).size()}"`, 0) + ordering("["+times(2000, "*top")+"]"),
		"many orders":           aliased(`"${lists.range(300000).size()}"`, 0) + instances(200, "a", "*top"),
		"vars":                  `vars: {v: "${lists.range(700000).size() + vars.w}", w: "${lists.range(700000).size()}"}` + "\n" + computing("vars.v"),
		"conditions":            ordering("[" + times(40, `"${components.?b.hasValue() || lists.range(700000).size() > 0 ? user : stage}"`) + "]"),
		"constants":             ordering("[" + repeated(40, func(i int) string { return fmt.Sprintf(`"${[%d, %s]}"`, i, times(1000, "lists.range(300)")) }) + "]"),
		"aliases of holes":      aliased(`"`+strings.Repeat("${user}", 100)+`"`, 4) + ordering("*top"),
		"aliases of errors":     aliased(`"${nope(1)}"`, 5) + ordering("*top"),
		"aliases of failing":    aliased(`"${user + 1}"`, 5) + ordering("*top"),
		"aliases of escapes":    aliased(`"$${ secret `+strings.Repeat("x", 3000)+`"`, 4) + ordering("*top"),
		"aliases of data":       aliased("[1, 1, 1, 1, 1, 1, 1]", 4) + ordering("["+times(10, "*top")+"]"),
		"aliases of text":       aliased(strings.Repeat("x", 9000), 3) + ordering("["+times(10, "*top")+"]"),
		"aliases, all wrong":    aliased("3", 0) + "x-l: &l [" + times(400, "*top") + "]\n" + instances(600, "b", "*l"),
		"aliases of secrets":    aliased(`"${secret(user)}"`, 4) + ordering(`{"${user}": [*top, *top], b: "${user + 1}"}`),
		"errors on one line":    ordering("[" + times(6000, `"${a} and some more text"`) + "]"),
		"one list, all wrong":   aliased("["+times(9, "3")+"]", 3) + "components: [nested: {p: [" + times(22, "*top") + "]}]",
		"unknown params":        "x-p: &p {" + repeated(400, func(i int) string { return fmt.Sprintf("q%d: 1", i) }) + "}\n" + strings.ReplaceAll(instances(250, "a", "1"), "{p: 1}", "*p"),
		"unknown functions":     computing("[" + times(9000, "nothing()") + "]"),
		"shared parts":          computing(doubled("[user]", "[s, s]", 20, "s")),
		"types of shared parts": computing(doubled("[user]", "[s, s]", 60, forever("size(s) + size(s.first().value()) == 1"))),
		"types of unknowns":     "components: [late, a: {p: \"${" + forever("components.late.id.matches('a{99}b')") + "}\"}]",
		"deep parts":            computing(doubled("user", strings.Repeat("[", 100)+"s"+strings.Repeat("]", 100), 100, "toYaml(s).size()")),
		"toYaml":                computing(doubled("[user]", "[s, s]", 19, "toYaml(s).size()")),
		"toYaml of text":        text(21, "toYaml(s + '\\n').size()"),
		"toJson":                computing(doubled("[user]", "[s, s]", 12, forever("toJson(s) == ''"))),
		"fromYaml":              computing(doubled("'1,'", "s + s", 21, "fromYaml('[' + s + ']')")),
		"small fromYaml":        computing(forever("fromYaml(user) == 1")),
		"fromJson":              computing(doubled("'1,'", "s + s", 10, forever("fromJson('[' + s + '1]') == 1"))),
		"sets":                  computing("cel.bind(l, lists.range(3000), " + forever("sets.equivalent(l, l)") + ")"),
		"sort":                  computing("cel.bind(l, lists.range(50000).map(i, i * 7919 % 50000), " + forever("l.sort() == 1") + ")"),
		"characters":            text(12, forever("s.reverse().lowerAscii().charAt(1) == ''")),
		"search in text":        text(10, forever("s.indexOf(s.substring(4000) + 'b') > 0")),
		"time zones":            computing(forever("timestamp(j).getHours('America/New_York') > 99")),
		"format":                computing(forever("'%.100f'.format([1e300 + j]) == ''")),
		"padding":               computing("'%999999999d'.format([1]) + indent(999999999, '\\n')"),
		"deepMerge":             computing(doubled("{'a': user}", "{'a': s, 'b': s}", 40, "deepMerge(s, s)")),
		"keys of a map":         withMap(forever("m.exists(k, true)")),
		"missing fields":        withMap(forever("m['%0190d'.format([-j])] == 1")),
		"missing names":         computing(forever("has(vars.nothing)")),
		"hidden failures":       computing(forever("int(user) == 1")),
		"steps":                 computing(forever("i + j == 1")),
		"whole groups":          strings.TrimSuffix(instances(300, "a", "1"), "]") + fmt.Sprintf(", b: {p: %q}]", "${"+forever("size(components) == 1")+"}"),
		"a component's loop":    aliased("["+times(1000, "1")+"]", 0) + instances(100, "square", "*top"),
	}
}

// largeOrders ask for much, in good faith. Each must pass.
func largeOrders() map[string]string {
	return map[string]string{
		"names":       computing("lists.range(100000).map(i, 'disk-' + string(i))"),
		"expressions": ordering("[" + repeated(10000, func(i int) string { return fmt.Sprintf(`"${user}-${stage == 'prod' ? %d : vars.region}"`, i) }) + "]"),
		"defaults":    "x-d: &d {" + repeated(50, func(i int) string { return fmt.Sprintf(`k%d: "${user}-%[1]d"`, i) }) + "}\n" + instances(500, "a", "*d"),
		"patterns":    computing("lists.range(20000).filter(i, ('disk-' + string(i)).matches('^[a-z0-9-]{1,63}$')).size()"),
		"a document":  computing("fromYaml(lists.range(10000).map(i, 'key' + string(i) + ': [a, b]').join('\\n'))"),
	}
}

func TestCostlyOrdersAreRefused(t *testing.T) {
	all := costlyOrders()
	for _, name := range []string{"one match", "all matches", "aliases of a loop", "many orders", "vars", "constants", "aliases of holes", "time zones", "types of shared parts", "a component's loop"} {
		p, problems := catalogOf(all[name]).check()
		if problems = problems.Distinct(); p != nil || len(problems) != 1 || problems[0].Code != "expression-too-costly" {
			t.Errorf("%s: %.300v", name, problems)
		}
	}
	for _, name := range []string{"aliases of data", "aliases of text", "aliases, all wrong"} {
		if p, problems := catalogOf(all[name]).check(); p != nil || len(problems) == 0 || problems[len(problems)-1].Code != "too-large" {
			t.Errorf("%s: %.300v", name, problems)
		}
	}
}

func TestLargeOrdersPass(t *testing.T) {
	for name, order := range largeOrders() {
		if p, problems := catalogOf(order).check(); p == nil {
			t.Errorf("%s: %.300v", name, problems)
		}
	}
}

// A component is trusted, so its values do not share a limit, and it may search a large file.
func TestComponentsHaveNoBudget(t *testing.T) {
	heavy := `"${file('big.txt').matches('(?i)needle|pin')}"`
	files{"big.txt": strings.Repeat("hay ", 1<<19), "a": "outputs: {x: [" + times(2, heavy) + ", " + times(3, `"${lists.range(400000).size()}"`) + "]}"}.program(t)
}

// An apply evaluates a param again whenever more has become known.
func TestAValueOfAnOrderIsPaidForOnce(t *testing.T) {
	e := files{
		"a": "params: {p: {}}", "b": "resources: {r: {type: platc:Random}}\noutputs: {id: {value: '${resources.r.id}', public: true}}",
		"u": `components: [b, a: {p: "${[lists.range(400000).size(), components.b.id]}"}]`,
	}.program(t).Evaluate()
	for i := range 4 {
		e.Set(at(fmt.Sprint("b.other", i)), outputs("b.r", nil))
		if _, err := e.Value(at("a.params.p")); err != nil {
			t.Fatal(err)
		}
	}
}

// BenchmarkOrders shows what one order file can make a check spend. The heap is the most that it took from the system,
// so that figure is only right for a case that runs by itself.
func BenchmarkOrders(b *testing.B) {
	for _, group := range []struct {
		name   string
		orders map[string]string
	}{{"refused", costlyOrders()}, {"passed", largeOrders()}} {
		for _, name := range slices.Sorted(maps.Keys(group.orders)) {
			b.Run(group.name+"/"+name, func(b *testing.B) {
				f := catalogOf(group.orders[name])
				for b.Loop() {
					if p, _ := f.check(); p != nil != (group.name == "passed") {
						b.Fatal("it was not " + group.name)
					}
				}
				var memory runtime.MemStats
				runtime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.HeapSys>>20), "heap-MB")
				b.ReportMetric(float64(len(f["u"]))/1000, "file-kB")
			})
		}
	}
}
