package expr

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/platc/platc/internal/model/value"
)

// function is an operator or a function whose arguments are all evaluated first.
type function struct {
	usage string
	// global and method hold the numbers of arguments that it takes as f(…) and as x.f(…), x included.
	global, method []int
	variadic       bool // it takes more arguments than global says, too
	// scoped means that it uses the Scope, or that not every file may call it.
	scoped bool
	// gives is what CEL declares of its result, or 0 if that may be anything.
	gives value.Kinds
	// Exactly one of compute and pass is set. compute sees only arguments that are known in all their parts,
	// and its result gets all their marks. pass sees any arguments, and marks its own result.
	compute, pass operation
}

// operation is the body of a function. name is what the user wrote.
type operation func(e *evaluator, name string, args []val) val

func (f *function) takes(count int, method bool) bool {
	if method {
		return slices.Contains(f.method, count)
	}
	return slices.Contains(f.global, count) || f.variadic && count > f.global[0]
}

// functions is every function by name. It is set in init because template() leads back to the parser, which reads it.
var functions func() map[string]*function

func init() { functions = sync.OnceValue(allFunctions) }

// allFunctions has CEL's, then platc's own and those that must keep marks on parts.
func allFunctions() map[string]*function {
	all := celFunctions()
	one, two := []int{1}, []int{2}
	for name, f := range map[string]*function{
		"ordered":       {usage: "ordered('component')", global: one, scoped: true, compute: ask},
		"inGroup":       {usage: "inGroup('group')", global: one, scoped: true, compute: ask},
		"env":           {usage: "env('NAME') or env('NAME', default)", global: []int{1, 2}, scoped: true, pass: environment},
		"file":          {usage: "file('path')", global: one, scoped: true, compute: ask},
		"template":      {usage: "template('path', {'name': value})", global: two, scoped: true, pass: fillIn},
		"asset":         {usage: "asset('path')", global: one, scoped: true, compute: fromDisk},
		"archive":       {usage: "archive('folder') or archive('folder', ['*.log'])", global: []int{1, 2}, scoped: true, compute: fromDisk},
		"textAsset":     {usage: "textAsset(text)", global: one, scoped: true, compute: textAsset},
		"secret":        {usage: "secret(value)", global: one, scoped: true, pass: conceal},
		"sealed":        {usage: "sealed('text')", global: one, scoped: true, compute: staySealed},
		"toJson":        {usage: "toJson(value)", global: one, compute: toJSON},
		"fromJson":      {usage: "fromJson(text)", global: one, compute: fromJSON},
		"toYaml":        {usage: "toYaml(value)", global: one, compute: toYAML},
		"fromYaml":      {usage: "fromYaml(text)", global: one, compute: fromYAML},
		"fromYamlAll":   {usage: "fromYamlAll(text)", global: one, compute: fromYAMLAll},
		"json.encode":   {usage: "json.encode(value)", global: one, compute: toJSON},
		"yaml.encode":   {usage: "yaml.encode(value)", global: one, compute: toYAML},
		"json.parse":    {usage: "json.parse(text)", global: one, compute: orAbsent(fromJSON)},
		"yaml.parse":    {usage: "yaml.parse(text)", global: one, compute: orAbsent(fromYAML)},
		"merge":         {usage: "merge(map, map, …)", global: two, variadic: true, pass: merge},
		"deepMerge":     {usage: "deepMerge(map, map, …)", global: two, variadic: true, pass: deepMerge},
		"keys":          {usage: "keys(map)", global: one, method: one, pass: keysOrValues},
		"values":        {usage: "values(map)", global: one, method: one, pass: keysOrValues},
		"compact":       {usage: "compact(list)", global: one, method: one, pass: compact},
		"sum":           {usage: "sum(list)", global: one, method: one, compute: total(all[operators.Add].compute)},
		"trimPrefix":    {usage: "text.trimPrefix(prefix)", global: two, method: two, compute: trimAffix},
		"trimSuffix":    {usage: "text.trimSuffix(suffix)", global: two, method: two, compute: trimAffix},
		"indent":        {usage: "indent(2, text)", global: two, compute: indent},
		"urlEncode":     {usage: "urlEncode(text)", global: one, compute: urlEncode},
		"md5":           {usage: "md5(text)", global: one, compute: md5Sum},
		"sha256":        {usage: "sha256(text)", global: one, compute: digest},
		"base64Sha256":  {usage: "base64Sha256(text)", global: one, compute: digest},
		"cidrSubnet":    {usage: "cidrSubnet('10.0.0.0/16', newBits, number)", global: []int{3}, compute: cidrSubnet},
		"cidrHost":      {usage: "cidrHost('10.0.0.0/24', number)", global: two, compute: cidrHost},
		"cidrContains":  {usage: "cidrContains('10.0.0.0/8', address)", global: two, compute: cidrContains},
		"math.least":    {usage: "math.least(a, b, …)", global: one, variadic: true, compute: extreme(-1)},
		"math.greatest": {usage: "math.greatest(a, b, …)", global: one, variadic: true, compute: extreme(1)},
	} {
		all[name] = f
	}
	for name, pass := range map[string]operation{
		operators.Equals: equals, operators.NotEquals: equals, operators.In: contains, operators.Add: concatenate(all[operators.Add].compute),
		"size": size(all["size"].compute), "reverse": reverse(all["reverse"].compute),
		"dyn":   func(_ *evaluator, _ string, args []val) val { return args[0] },
		"first": firstOrLast, "last": firstOrLast, "slice": slice, "flatten": flatten, "sort": sortList,
		"hasValue": hasValue, "value": valueOf, "optional.unwrap": unwrap, "unwrapOpt": unwrap,
		"optional.of": func(_ *evaluator, _ string, args []val) val { return optional(args[0]) },
	} {
		all[name].compute, all[name].pass = nil, pass
	}
	all["distinct"].compute = distinct
	all["join"].compute = join
	all["string"].compute = spell(all["string"].compute)
	all["format"].compute = format(all["format"].compute)
	all["matches"].compute = matches
	for _, name := range []string{"regex.extract", "regex.extractAll", "regex.replace"} {
		all[name].compute = metered(all[name].compute)
	}
	return all
}

func (e *evaluator) call(n *node) val {
	args := make([]val, len(n.args))
	for i, arg := range n.args {
		if args[i] = e.eval(arg); args[i].err != nil {
			return args[i]
		}
	}
	return e.typedCall(n, args, e.apply(n, args))
}

func (e *evaluator) apply(n *node, args []val) val {
	if n.function.compute != nil {
		return e.compute(n.function.compute, n.name, args)
	}
	v := n.function.pass(e, n.name, args)
	if v.err != nil {
		for _, arg := range args {
			v = v.marked(arg.Marks())
		}
	}
	return v
}

// compute applies an operation that reads all of its arguments. This is the one place where text
// that is written by a library or by the Scope is kept from quoting a secret.
func (e *evaluator) compute(body operation, name string, args []val) val {
	var marks value.Marks
	known := true
	for _, arg := range args {
		if !e.weigh(arg) {
			return tooCostly()
		}
		if arg.Len() == 0 {
			marks, known = marks.Union(arg.Marks()), known && !arg.isUnknown() && !arg.IsOpen()
		} else {
			marks, known = marks.Union(arg.AllMarks()), known && arg.Known()
		}
	}
	if !known {
		return unknown().marked(marks)
	}
	if !e.surchargeCall(name, args) {
		return tooCostly()
	}
	v := body(e, name, args)
	switch {
	case v.err == nil && !e.weigh(v):
		return tooCostly()
	case v.err != nil && marks.Secret && !v.err.discreet:
		fatal := v.err.fatal
		v = withheld(name)
		v.err.fatal = fatal
	}
	return v.marked(marks)
}

// mismatch is the failure of a function that does not take arguments of these types.
func mismatch(name string, args ...val) val {
	kinds := make([]string, len(args))
	for i, arg := range args {
		kinds[i] = arg.describe()
	}
	v := failf("%s does not work on %s", name, strings.Join(kinds, " and "))
	v.err.discreet, v.err.mistyped = true, true
	switch {
	case slices.ContainsFunc(args, val.isOptional):
		return v.helpf("give the optional a default with .orValue(…)")
	case slices.ContainsFunc(args, val.isScalar):
		return v.helpf("convert with string(), int() or double()")
	}
	return v
}

// ask puts ordered, inGroup, env or file to the Scope. For template it reads the file.
func ask(e *evaluator, name string, args []val) val {
	if !args[0].is(value.KindString) {
		return mismatch(name, args...)
	}
	var answer value.Value
	var err error
	switch arg := args[0].Text(); name {
	case "ordered":
		var ordered bool
		ordered, err = e.scope.Ordered(arg)
		answer = value.Bool(ordered)
	case "inGroup":
		answer, err = e.scope.InGroup(arg)
	case "env":
		answer, err = e.scope.Env(arg)
	default:
		answer, err = e.scope.File(arg)
	}
	if err != nil {
		return scopeFailure(err)
	}
	// Such a file can be encoded or hashed. As text it would be mangled, or refused only by the engine.
	if !utf8.ValidString(answer.Text()) {
		return fromCEL(types.Bytes(answer.Text())).marked(answer.Marks())
	}
	return plain(answer)
}

// environment is env('NAME') and env('NAME', default). The variable stands in for the default, and so is as secret.
func environment(e *evaluator, name string, args []val) val {
	if len(args) == 1 {
		return e.compute(ask, name, args)
	}
	v := e.compute(func(e *evaluator, name string, args []val) val {
		if args[0].is(value.KindString) {
			if set, err := e.scope.HasEnv(args[0].Text()); err != nil {
				return scopeFailure(err)
			} else if !set {
				return absent()
			}
		}
		return ask(e, name, args)
	}, name, args[:1])
	if v.isAbsent() {
		return args[1].marked(v.Marks())
	}
	return v.marked(value.Marks{Secret: args[1].IsSecret()})
}

func conceal(e *evaluator, _ string, args []val) val {
	if !e.weigh(args[0]) || !e.surchargeParts(args[0].Value, itemCost) {
		return tooCostly()
	}
	e.scope.Conceal(args[0].Value)
	return args[0].marked(value.Marks{Secret: true})
}

// staySealed is reached only by a call that stands where it may not. The compiler opens the others itself.
func staySealed(*evaluator, string, []val) val { return unknown().marked(value.Marks{Secret: true}) }

// orAbsent makes a parser give an optional, absent for text that it refuses.
func orAbsent(parse operation) operation {
	return func(e *evaluator, name string, args []val) val {
		v := parse(e, name, args)
		if v.err != nil && !v.err.discreet {
			return absent()
		}
		return optional(v)
	}
}

func hasValue(_ *evaluator, name string, args []val) val {
	switch v := args[0]; {
	case v.isUnknown():
		return v
	case v.isOptional():
		return boolean(!v.isAbsent()).marked(v.Marks())
	}
	return notOptional(name, args[0])
}

func valueOf(_ *evaluator, name string, args []val) val {
	switch v := args[0]; {
	case v.isUnknown():
		return v
	case v.isAbsent():
		return failf("this optional has no value").helpf("give it a default with .orValue(…)")
	case v.isOptional():
		return v.present()
	}
	return notOptional(name, args[0])
}
