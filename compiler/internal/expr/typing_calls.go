package expr

import (
	"slices"

	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/types"

	"github.com/platc/platc/internal/model/value"
)

// No table says what each function takes. The function itself is asked, with a sample for each kind of value that
// an unknown argument may turn out to be. So all that it converts or forgives is allowed for, by the code that does it:
//
//	stdout + 1      '1' + 1 is mistyped                             an error
//	merge(name, m)  merge('1', m) is mistyped, merge(null, m) not   a warning, since it works only if name is null
//	int(stdout)     int('1') works                                  nothing

var samples = []struct {
	kinds value.Kinds
	value value.Value
}{
	{value.Strings, value.String("1")}, {value.Numbers &^ value.Ints, value.Number(1.5)}, {value.Ints, value.Int(1)},
	{value.Bools, value.Bool(true)}, {value.Lists, value.List()}, {value.PlainMaps, value.Map(nil)},
	{value.PlainMaps, value.Asset(map[string]value.Value{"text": value.String("1")})}, {value.Resources, value.Resource("1", nil)},
}

// mostSamples bounds the tries for one operation.
const mostSamples = 256

// samplesOf gives what an argument may be. It is false if that cannot be told.
func samplesOf(arg val, orNull bool) ([]val, bool) {
	if arg.Known() {
		return []val{arg}, true
	}
	t := typeOf(arg)
	if t == nil {
		return nil, false
	}
	var all []val
	for _, sample := range samples {
		if t.Kinds.Any(sample.kinds) {
			all = append(all, plain(sample.value))
		}
	}
	if t.Kinds == value.Nulls || orNull && t.Kinds.Any(value.Nulls) {
		all = append(all, val{})
	}
	if t.Optional {
		for i := range all {
			all[i] = optional(all[i])
		}
		if orNull {
			all = append(all, absent())
		}
	}
	return all, true
}

// largestSample is the Bulk of the largest list or map with which an operation is tried.
const largestSample = 8 << 10

// walkable reports whether a value is small enough to go through for its types. Shared parts can make that endless.
func (e *evaluator) walkable(v val, limit int) bool {
	if v.Len() == 0 {
		return true
	}
	bulk := v.Bulk(limit)
	return e.surcharge(1, bulk/2) && bulk <= limit
}

// try notes an operation that is mistyped for all that its arguments may be.
func (e *evaluator) try(at extent, args []val, operation func(*evaluator, []val) val) {
	if e.typing == nil || slices.ContainsFunc(args, func(arg val) bool { return arg.err != nil || !e.walkable(arg, largestSample) }) {
		return
	}
	unpaid := operation
	operation = func(sample *evaluator, args []val) val {
		v := unpaid(sample, args)
		e.surcharge(1, failureCost/2+foldLimit-sample.budget)
		return v
	}
	if failed := firstOfFailures(args, false, operation); failed.err != nil {
		e.typing.note(failed, at, slices.ContainsFunc(args, isDoubtful) || firstOfFailures(args, true, operation).err == nil)
	}
}

func isDoubtful(v val) bool { return v.isUnknown() && v.Type() != nil && v.Type().Doubtful }

// firstOfFailures has no err unless every choice of samples is mistyped.
func firstOfFailures(args []val, orNull bool, operation func(*evaluator, []val) val) (first val) {
	choices, count := make([][]val, len(args)), 1
	for i, arg := range args {
		var told bool
		if choices[i], told = samplesOf(arg, orNull); !told || count*len(choices[i]) > mostSamples {
			return val{}
		}
		count *= len(choices[i])
	}
	for index := range count {
		chosen := make([]val, len(args))
		for i, choice := range choices {
			chosen[i], index = choice[index%len(choice)], index/len(choice)
		}
		v := operation(&evaluator{budget: foldLimit}, chosen)
		if v.err == nil || !v.err.mistyped {
			return val{}
		}
		if first.err == nil {
			first = v
		}
	}
	return first
}

// moving are the functions whose result holds parts of their arguments as they are.
var moving = []string{"+", "merge", "secret", "reverse", "optional.of", "value"}

// typedCall checks a call whose result is not known in full, and gives that result its type.
// A function that is not named in this file, and that CEL does not declare, gives any type.
func (e *evaluator) typedCall(n *node, args []val, v val) val {
	switch {
	case e.typing == nil:
		return v
	case e.typing.explores && n.name == "ordered":
		return unknown().typed(boolType)
	case v.err != nil || n.name == "secret":
		return v
	case !v.isUnknown() && slices.Contains(moving, n.name):
	case !v.isUnknown():
		if e.walkable(v, costLimit) {
			v.Value = v.Retyped(forgotten)
		}
	default:
		t := resultOf(n, args)
		if slices.ContainsFunc(args, isDoubtful) {
			t = t.Doubted()
		}
		v = v.typed(t)
	}
	if !n.function.scoped && slices.ContainsFunc(args, func(arg val) bool { return e.walkable(arg, largestSample) && !arg.Known() }) {
		before := e.typing.count()
		if e.try(n.at, args, func(e *evaluator, args []val) val { return e.apply(n, args) }); e.typing.count() > before {
			return v.typed(nil) // One mistake causes no further ones.
		}
	}
	return v
}

// ownResults are for the functions that CEL does not declare.
var ownResults = map[string]value.Kinds{
	"ordered": value.Bools, "inGroup": value.Bools, "merge": value.Maps, "math.least": value.Numbers, "math.greatest": value.Numbers,
	"toJson": value.Strings, "toYaml": value.Strings, "json.encode": value.Strings, "yaml.encode": value.Strings,
	"template": value.Strings, "trimPrefix": value.Strings, "trimSuffix": value.Strings, "indent": value.Strings, "urlEncode": value.Strings,
	"md5": value.Strings, "cidrHost": value.Strings, "cidrContains": value.Bools, "deepMerge": value.Maps,
	"keys": value.Lists, "values": value.Lists, "compact": value.Lists, "fromYamlAll": value.Lists,
	"sha256": value.Strings, "base64Sha256": value.Strings, "cidrSubnet": value.Strings,
}

func resultOf(n *node, args []val) *value.Type {
	kinds := n.function.gives | ownResults[n.name]
	switch n.name {
	case "+", "-", "*", "/", "%":
		// CEL declares these for timestamps and the like too, which no typed operand is.
		kinds = value.Strings | value.Numbers | value.Lists
		for _, arg := range args {
			t := typeOf(arg)
			if t == nil {
				return nil
			}
			if t.Kinds.Any(value.Numbers) {
				kinds &= t.Kinds | value.Numbers
			} else {
				kinds &= t.Kinds
			}
		}
	case "split":
		return value.ContainerOf(value.Lists, stringType)
	}
	if kinds == 0 {
		return nil
	}
	return &value.Type{Kinds: kinds}
}

var celKinds = map[types.Kind]value.Kinds{
	types.BoolKind: value.Bools, types.IntKind: value.Ints, types.UintKind: value.Ints, types.DoubleKind: value.Numbers,
	types.StringKind: value.Strings, types.ListKind: value.Lists,
}

// declaredResult is what the overloads of one of CEL's functions give, or 0 if that may be anything.
func declaredResult(decl *decls.FunctionDecl) (all value.Kinds) {
	for _, overload := range decl.OverloadDecls() {
		kinds := celKinds[overload.ResultType().Kind()]
		if kinds == 0 {
			return 0
		}
		all |= kinds
	}
	return all
}
