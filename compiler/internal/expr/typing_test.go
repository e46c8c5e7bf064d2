package expr

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// typedParams are unknowns, each with values that it may turn out to be.
var typedParams = map[string]struct {
	of     *value.Type
	values []any
}{
	"s":     {stringType, []any{"", "2", "true", "10.0.0.0/8", "[1]", "1s", "a"}},
	"i":     {integerType, []any{0, 1, 8}},
	"f":     {&value.Type{Kinds: value.Numbers}, []any{1, 0.5}},
	"b":     {boolType, []any{true, false}},
	"l":     {value.ContainerOf(value.Lists, stringType), []any{[]any{}, []any{"a", "1"}}},
	"m":     {value.ContainerOf(value.PlainMaps, integerType), []any{data{}, data{"a": 1, "1": 2}}},
	"maybe": {stringType.OrNull(), []any{nil, "a"}},
	"any":   {nil, []any{nil, 1, "a", true, []any{1}, data{"a": "b"}}},
}

type typedTestScope struct {
	*testScope
	explores bool
	// said has "error", "unreached" or "warning" for each finding, and then its message.
	said []string
}

func (s *typedTestScope) Explores() bool { return s.explores }

func (s *typedTestScope) Mistyped(d diag.Diagnostic, reached bool) {
	severity := "error"
	if d.Warning {
		severity = "warning"
	} else if !reached {
		severity = "unreached"
	}
	s.said = append(s.said, severity+": "+d.Message)
}

func withParams(params fields) *testScope {
	return &testScope{names: value.Map(fields{"params": value.Map(params)})}
}

func typedScope(explores bool) *typedTestScope {
	params := fields{}
	for name, p := range typedParams {
		params[name] = value.Unknown().Typed(p.of)
	}
	return &typedTestScope{testScope: withParams(params), explores: explores}
}

func TestWrongTypesAreFound(t *testing.T) {
	for row := range strings.Lines(strings.TrimSpace(`
		${params.s + 1} => error: + does not work on a string and an integer
		${(params.s + 1) * 2 + 'a'} => error: + does not work on a string and an integer
		${params.maybe + 1} => error: + does not work on a string and an integer
		${size(params.s) + 'a'} => error: + does not work on an integer and a string
		${toJson(params.any) - 1} => error: - does not work on a string and an integer
		${params.s.split(',')[0] > 1} => error: > does not work on a string and an integer
		${params.m.a.startsWith('a')} => error: startsWith does not work on an integer and a string
		${params.s.name} => error: cannot read "name" of a string
		${params.l.name} => error: a list is indexed by an integer, and this is a string
		${[1][params.s]} => error: a list is indexed by an integer, and this is a string
		${params.s ? 1 : 2} => error: a condition must be true or false, and this is a string
		${params.s.orValue('')} => error: orValue needs an optional, and this is a string
		${params.m.?a + 1} => error: + does not work on an optional and an integer
		${params.m.?a.orValue(0) + 'a'} => error: + does not work on an integer and a string
		${params.s.map(x, x)} => error: map does not work on a string
		a ${params.l} => error: this is a list, which cannot be part of text
		${[params.s].map(x, x + 1)} => error: + does not work on a string and an integer
		${true && params.s > 1} => error: > does not work on a string and an integer
		${params.b && params.s > 1} => unreached: > does not work on a string and an integer
		${params.s > 1 || true} => unreached: > does not work on a string and an integer
		${params.b ? params.s + 1 : 0} => unreached: + does not work on a string and an integer
		${params.b ? 'a' + 1 : 0} => unreached: + does not work on a string and an integer
		${ordered('a') ? params.s + 1 : 0} => unreached: + does not work on a string and an integer
		${params.l.map(x, x * 2)} => unreached: * does not work on a string and an integer
		${params.l.filter(x, x)} => unreached: a condition must be true or false, and this is a string
		${false ? params.s + 1 : 0} => warning: + does not work on a string and an integer
		${merge(params.maybe, {})} => warning: merge does not work on a string
		${int(params.s) + 1} =>
		${dyn(params.s) + 1} =>
		${params.any + 1} =>
		${fromJson(params.s).a + 1} =>
		${base64.encode(params.s) + params.s} =>
		${params.i / 2.0 + params.f % 2} =>
		${type(params.s) == int ? params.s + 1 : 0} =>
		${type(params.s) == int && params.s > 1} =>
		${[1, 'a'].map(x, x == 'a' ? 0 : x + params.i)} =>`)) {
		source, want, _ := strings.Cut(strings.TrimSpace(row), " =>")
		s := typedScope(true)
		if _, err := compiled(t, scalar(source)).Eval(s); err != nil || strings.Join(s.said, "; ") != strings.TrimSpace(want) {
			t.Errorf("%s: got %q, %v; want %s", source, s.said, err, want)
		}
	}
}

// checkSound evaluates with types, and then with every choice of values. Types must change no result, an error must
// mean that every choice fails, and a result must have the type that its unknown had. It reports whether there was an error.
func checkSound(t *testing.T, template *Template, source string) (refused bool) {
	t.Helper()
	s := typedScope(false)
	predicted, err := template.Eval(s)
	if untyped, other := template.Eval(s.testScope); show(untyped) != show(predicted) || (err == nil) != (other == nil) {
		t.Errorf("%s gives %s, %v with types, and %s, %v without", source, show(predicted), err, show(untyped), other)
	}
	refused = slices.ContainsFunc(s.said, func(said string) bool { return strings.HasPrefix(said, "error") })
	var names []string
	for _, ref := range template.AllRefs() {
		names = append(names, ref.Path[1])
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	var each func(chosen fields, rest []string)
	each = func(chosen fields, rest []string) {
		if len(rest) > 0 {
			for _, v := range typedParams[rest[0]].values {
				chosen[rest[0]] = value.From(v)
				each(chosen, rest[1:])
			}
		} else if got, failure := template.Eval(withParams(chosen)); failure == nil && (refused || err == nil && !fits(got, predicted)) {
			t.Fatalf("%s gives %s for %s, but its types said %q and %+v", source, show(got), show(value.Map(chosen)), s.said, predicted.Type())
		}
	}
	each(fields{}, names)
	return refused
}

func fits(got, predicted value.Value) bool {
	if predicted.Kind() != value.KindUnknown {
		for i := range predicted.Len() {
			if at := (value.Segment{Index: i, IsIndex: true}); got.Kind() == value.KindList && got.Len() == predicted.Len() && !fits(got.Part(at), predicted.Part(at)) {
				return false
			}
		}
		return true
	}
	of := predicted.Type()
	return of == nil || of.Doubtful || of.Kinds.Any(got.Type().Kinds) && (got.Kind() != value.KindList ||
		!slices.ContainsFunc(got.Items(), func(item value.Value) bool { return !fits(item, value.Unknown().Typed(of.Item())) }))
}

func operands() []string {
	all := []string{"1", "'a'"}
	for _, name := range slices.Sorted(maps.Keys(typedParams)) {
		all = append(all, "params."+name)
	}
	return all
}

// A function that is added later is tried too, with no change here.
func TestNoFunctionIsRefusedForTypesThatItTakes(t *testing.T) {
	refused := 0
	for name, f := range functions() {
		if f.scoped || !isLetter(name[0]) || name[0] == '_' {
			continue
		}
		var try func(args []string)
		try = func(args []string) {
			var sources []string
			if len(args) > 0 && f.takes(len(args), false) {
				sources = append(sources, fmt.Sprintf("${%s(%s)}", name, strings.Join(args, ", ")))
			}
			if len(args) > 0 && f.takes(len(args), true) {
				sources = append(sources, fmt.Sprintf("${(%s).%s(%s)}", args[0], name, strings.Join(args[1:], ", ")))
			}
			for _, source := range sources {
				if template, mistakes := Compile(scalar(source)); len(mistakes) == 0 && checkSound(t, template, source) {
					refused++
				}
			}
			if len(args) < min(3, slices.Max(slices.Concat(f.global, f.method))) {
				for _, operand := range operands() {
					if len(args) == 2 && !slices.Contains([]string{"1", "'a'", "params.i", "params.s"}, operand) {
						continue
					}
					try(append(slices.Clip(args), operand))
				}
			}
		}
		try(nil)
	}
	if refused < 500 {
		t.Errorf("only %d calls were refused, so this shows little", refused)
	}
}

func TestTypesRefuseOnlyWhatAlwaysFails(t *testing.T) {
	forms := strings.Split(`_ + _;_ - _;_ * _;_ / _;_ % _;-_;!_;_ < _;_ == _;_ in _;_ && _;_ || _;_ ? _ : _;_[_];_[?_];_.a;_.?a;has(_.a);[_, _];[?_];`+
		`{'a': _};{?'a': _};_.orValue(_);_.or(_);_.hasValue();_.value();optional.of(_);_.optMap(x, _);_.optFlatMap(x, _);_.map(x, _);_.filter(x, _);`+
		`_.all(x, _);_.exists(x, _);_.transformList(k, x, _);_.transformMap(k, x, _);_.sortBy(x, _);cel.bind(x, _, _);merge(_, _);size(_);`+
		`string(_);_.first();_.flatten();_.reverse();_.split(',');_.join();dyn(_);coalesce(_, _);deepMerge(_, _);values(_);compact(_);double(_);bytes(_)`, ";")
	random := rand.New(rand.NewPCG(1, 0))
	var expression func(depth int, leaves []string) string
	expression = func(depth int, leaves []string) string {
		if depth == 0 || random.IntN(4) == 0 {
			return leaves[random.IntN(len(leaves))]
		}
		parts := strings.Split(forms[random.IntN(len(forms))], "_")
		text := parts[0]
		for _, part := range parts[1:] {
			if strings.Contains(text, "x, ") && !strings.HasSuffix(text, "bind(x, ") {
				leaves = append(slices.Clip(leaves), "x", "x", "x")
			}
			text += "(" + expression(depth-1, leaves) + ")" + part
		}
		return text
	}
	refused, all := 0, operands()
	for range 10_000 {
		leaves := []string{"null", "true", all[random.IntN(len(all))], all[random.IntN(len(all))], all[2+random.IntN(len(all)-2)]}
		source := "${" + expression(3, leaves) + "}"
		if template, mistakes := Compile(scalar(source)); len(mistakes) == 0 && checkSound(t, template, source) {
			refused++
		}
	}
	if refused < 500 {
		t.Errorf("only %d expressions were refused, so this shows little", refused)
	}
}
