package expr

import (
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
)

// form is something that is written as a call but decides for itself what to evaluate.
type form struct {
	op op
	// variables gives, for each number of arguments that the form takes, how many of them declare variables.
	variables map[int]int
	example   string
}

var forms = map[string]form{
	"or":                {opOrElse, map[int]int{1: 0}, "a.?b.or(c.?d)"},
	"orValue":           {opOrElse, map[int]int{1: 0}, "a.?b.orValue('default')"},
	"optMap":            {opOptMap, map[int]int{2: 1}, "a.?b.optMap(x, x + 1)"},
	"optFlatMap":        {opOptMap, map[int]int{2: 1}, "a.?b.optFlatMap(x, x.?c)"},
	"all":               {opLoop, map[int]int{2: 1, 3: 2}, "list.all(x, x > 0)"},
	"exists":            {opLoop, map[int]int{2: 1, 3: 2}, "list.exists(x, x > 0)"},
	"exists_one":        {opLoop, map[int]int{2: 1, 3: 2}, "list.exists_one(x, x > 0)"},
	"existsOne":         {opLoop, map[int]int{2: 1, 3: 2}, "list.existsOne(x, x > 0)"},
	"map":               {opLoop, map[int]int{2: 1, 3: 1}, "list.map(x, x + 1)"},
	"filter":            {opLoop, map[int]int{2: 1}, "list.filter(x, x > 0)"},
	"sortBy":            {opLoop, map[int]int{2: 1}, "list.sortBy(x, x.name)"},
	"transformList":     {opLoop, map[int]int{3: 2, 4: 2}, "map.transformList(k, v, k + v)"},
	"transformMap":      {opLoop, map[int]int{3: 2, 4: 2}, "map.transformMap(k, v, v + 1)"},
	"transformMapEntry": {opLoop, map[int]int{3: 2, 4: 2}, "map.transformMapEntry(k, v, {v: k})"},
}

// namedCall builds f(…), x.f(…) or namespace.f(…).
func (b *builder) namedCall(e ast.Expr) *node {
	call := e.AsCall()
	name, nameAt := b.name(e)
	args, method := call.Args(), call.IsMemberFunction()
	if method && call.Target().Kind() == ast.IdentKind {
		space, spaceAt := b.name(call.Target())
		if full := space + "." + name; b.isNamespaced(space, full) {
			name, nameAt.start, method = full, spaceAt.start, false
		}
	}
	n := &node{op: opCall, name: name, at: extent{nameAt.start, b.closed(b.token(e)).end}, function: functions()[name]}
	f, isForm := forms[name]
	switch {
	case isForm:
		variables, ok := f.variables[len(args)]
		if !ok || !method {
			return b.misused(n, f.example)
		}
		n.op = f.op
		return b.binding(n, call.Target(), args[:variables], args[variables:], f.example)
	case name == "cel.bind":
		const example = "cel.bind(x, 1 + 2, x * x)"
		if n.op = opBind; len(args) != 3 {
			return b.misused(n, example)
		}
		return b.binding(n, args[1], args[:1], args[2:], example)
	case name == "coalesce":
		if method || len(args) < 2 {
			return b.misused(n, "coalesce(value, default)")
		}
		return b.coalescing(n, args)
	case name == "has":
		if !method && len(args) == 1 {
			if selection, ok := b.maySelect(args[0]); ok {
				n.function, n.args = functions()["hasValue"], []*node{selection}
				return b.finished(n)
			}
		}
		return b.misused(n, "has(a.b)")
	case n.function == nil && b.enoughMistakes():
		return constantNode(nameAt, unknown())
	case n.function == nil:
		return b.mistake(nameAt, failf("there is no function %s", name).coded(codeUnknownName).helpf("%s", suggestFunction(name)))
	case n.function.scoped && b.inFile:
		return b.mistake(nameAt, failf("a template cannot call %s()", name).helpf("call it where template() is called, and pass the result as a value"))
	}
	if method {
		args = append([]ast.Expr{call.Target()}, args...)
	}
	if !n.function.takes(len(args), method) {
		return b.misused(n, n.function.usage)
	}
	n.args = b.buildAll(args)
	if name == "secret" {
		b.callsSecret = true
	} else if n.function.scoped {
		b.calls = append(b.calls, n)
	}
	return b.finished(n)
}

// isNamespaced tells math.abs(x) from a call on a variable that is named math.
func (b *builder) isNamespaced(space, full string) bool {
	_, shadowed := b.variable(space)
	switch {
	case space == laterNamespace && shadowed:
		return false
	case functions()[full] != nil || full == "cel.bind":
		return true
	}
	return !shadowed && !b.inFile && (space == laterNamespace || slices.Contains(namespaces, space))
}

func (b *builder) misused(n *node, example string) *node {
	return b.mistake(n.at, failf("%s is not called this way", n.name).coded(codeSyntax).helpf("write it as %s", example))
}

// binding builds a form whose bodies see the variables that it declares.
func (b *builder) binding(n *node, subject ast.Expr, declared, bodies []ast.Expr, example string) *node {
	n.args = []*node{b.build(subject)}
	outer := len(b.variables)
	defer func() { b.variables = b.variables[:outer] }()
	for _, e := range declared {
		name, _ := b.name(e)
		if e.Kind() != ast.IdentKind || len(b.variables) > outer && b.variables[outer].name == name {
			return b.misused(n, example)
		}
		b.variables, n.slots = append(b.variables, variable{name, b.slots}), append(n.slots, b.slots)
		b.slots++
	}
	n.args = append(n.args, b.buildAll(bodies)...)
	switch {
	case n.name == "filter":
		n.args = append(n.args, &node{op: opVariable, at: n.at, slots: n.slots})
	case n.op == opLoop && len(bodies) == 1:
		n.args = []*node{n.args[0], nil, n.args[1]}
	}
	return b.finished(n)
}

var namespaces = []string{"base64", "cel", "json", "lists", "math", "optional", "sets", "strings", "yaml"}

// laterNamespace gives way to a variable. The first release did not have it, and read regex.replace('a', 'b') as a call on one.
const laterNamespace = "regex"

func suggestFunction(name string) string {
	if spelling, ok := foreignFunctions[strings.ToLower(name)]; ok {
		return respelling(spelling)
	}
	candidates := slices.AppendSeq([]string{"has", "cel.bind", "coalesce"}, maps.Keys(forms))
	for candidate := range functions() {
		if isLetter(candidate[0]) && candidate[0] != '_' {
			candidates = append(candidates, candidate)
		}
	}
	if hyphen := strings.LastIndexByte(name, '-'); hyphen >= 0 && slices.Contains(candidates, name[hyphen+1:]) {
		return subtractionHelp(name, hyphen)
	}
	slices.Sort(candidates)
	if help := suggest(name, candidates); help != "" {
		return help
	}
	return "docs/expressions.md lists the functions"
}
