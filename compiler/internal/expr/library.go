package expr

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"cel.dev/cel-go/common/decls"
	celfunctions "cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/platc/platc/internal/model/value"
)

// celFunctions takes the operators and functions out of CEL's library.
func celFunctions() map[string]*function {
	library, all := celLibrary(), map[string]*function{}
	for _, name := range fromCELLibrary {
		decl := library[name]
		if decl == nil {
			panic("expr: CEL's library has no function " + name)
		}
		bindings, err := decl.Bindings()
		if err != nil {
			panic(err)
		}
		f := declared(decl)
		for _, binding := range bindings {
			if binding.Operator == name {
				f.compute = celOperation(binding)
			}
		}
		all[name] = f
	}
	return all
}

// declared reads the ways in which a function is called.
func declared(decl *decls.FunctionDecl) *function {
	f := &function{gives: declaredResult(decl)}
	var usages []string
	for _, overload := range decl.OverloadDecls() {
		var args []string
		for _, arg := range overload.ArgTypes() {
			args = append(args, typeWord(arg))
		}
		counts, receiver := &f.global, ""
		if overload.IsMemberFunction() {
			counts, receiver, args = &f.method, args[0]+".", args[1:]
		}
		if count := len(overload.ArgTypes()); !slices.Contains(*counts, count) {
			*counts = append(*counts, count)
			usages = append(usages, fmt.Sprintf("%s%s(%s)", receiver, decl.Name(), strings.Join(args, ", ")))
		}
	}
	f.usage = strings.Join(usages, " or ")
	return f
}

func typeWord(t *types.Type) string {
	if t.Kind() == types.TypeParamKind || t.Kind() == types.DynKind {
		return "value"
	}
	return strings.ToLower(strings.TrimPrefix(t.TypeName(), "google.protobuf."))
}

func celOperation(binding *celfunctions.Overload) operation {
	return func(e *evaluator, name string, args []val) val {
		if !e.afford(name, args) {
			return tooCostly()
		}
		operands := make([]ref.Val, len(args))
		for i, arg := range args {
			operands[i] = toCEL(arg)
		}
		// With a fraction beside it an integer is a fraction too, so 1 / 2.0 must not be tried as 1 / 2.
		if len(args) == 2 && args[0].isNumber() && args[1].isNumber() && operands[0].Type() != operands[1].Type() {
			operands = []ref.Val{types.Double(args[0].AsFloat()), types.Double(args[1].AsFloat())}
		}
		result := invoke(binding, operands)
		for i := 0; i < len(coercions) && isMismatch(result); i++ {
			for j, arg := range args {
				operands[j] = coercions[i](name, arg)
			}
			result = invoke(binding, operands)
		}
		if isMismatch(result) {
			return mismatch(name, args...)
		}
		if err, ok := result.(*types.Err); ok {
			return failf("%s failed: %s", name, shortened(err.Error()))
		}
		return fromCEL(result)
	}
}

// coercions are tried in turn on arguments that a function does not take as they are.
var coercions = []func(function string, v val) ref.Val{
	func(function string, v val) ref.Val {
		switch {
		case v.is(value.KindInt):
			return types.Int(v.AsInt())
		case v.is(value.KindString) && strings.HasPrefix(function, "base64."):
			return types.Bytes(v.Text())
		}
		return toCEL(v)
	},
	func(_ string, v val) ref.Val {
		if v.is(value.KindInt) {
			return types.Double(v.AsFloat())
		}
		return toCEL(v)
	},
}

func isMismatch(result ref.Val) bool {
	err, ok := result.(*types.Err)
	return ok && strings.HasPrefix(err.Error(), "no such overload")
}

func invoke(binding *celfunctions.Overload, args []ref.Val) (result ref.Val) {
	// CEL's functions count on their caller for this, as on its own interpreter.
	defer func() {
		if cause := recover(); cause != nil {
			result = types.NewErr("%v", cause)
		}
	}()
	switch {
	case binding.OperandTrait != 0 && !args[0].Type().HasTrait(binding.OperandTrait):
	case len(args) == 1 && binding.Unary != nil:
		return binding.Unary(args[0])
	case len(args) == 2 && binding.Binary != nil:
		return binding.Binary(args[0], args[1])
	case binding.Function != nil:
		return binding.Function(args...)
	}
	return types.NoSuchOverloadErr()
}

// afford pays ahead for the functions whose work or result can be far larger than their arguments.
func (e *evaluator) afford(name string, args []val) bool {
	switch name {
	case "lists.range":
		return !args[0].is(value.KindInt) || e.spendEach(int(min(args[0].AsInt(), costLimit)), itemCost)
	case "replace":
		return e.spendEach(strings.Count(args[0].Text(), args[1].Text()), len(args[2].Text()))
	case "split":
		return e.spendEach(strings.Count(args[0].Text(), args[1].Text()), itemCost)
	case "indexOf", "lastIndexOf":
		return e.spendEach(len(args[0].Text()), len(args[1].Text())/stepCost)
	case "sets.contains", "sets.equivalent", "sets.intersects", "hasAll", "hasAny", "hasOnly", "hasExactly":
		return e.spendEach(args[0].Len(), args[1].Bulk(costLimit)/stepCost)
	}
	return true
}

// toCEL converts a value that is known in all its parts.
func toCEL(v val) ref.Val {
	switch {
	case v.isAbsent():
		return types.OptionalNone
	case v.isOptional():
		return types.OptionalOf(toCEL(v.present()))
	case v.extra != nil && v.extra.cel != nil:
		return v.extra.cel
	}
	switch v.Kind() {
	case value.KindBool:
		return types.Bool(v.AsBool())
	case value.KindInt:
		return types.Int(v.AsInt())
	case value.KindFloat:
		return types.Double(v.AsFloat())
	case value.KindString:
		return types.String(v.Text())
	case value.KindList:
		items := make([]ref.Val, 0, v.Len())
		for _, item := range v.entries() {
			items = append(items, toCEL(item))
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case value.KindMap, value.KindResource:
		fields := make(map[ref.Val]ref.Val, v.Len())
		for key, field := range v.entries() {
			fields[types.String(key.Text())] = toCEL(field)
		}
		return types.NewRefValMap(types.DefaultTypeAdapter, fields)
	}
	return types.NullValue
}

func fromCEL(c ref.Val) val {
	switch c := c.(type) {
	case types.Null:
		return val{}
	case types.Bool:
		return boolean(bool(c))
	case types.String:
		return str(string(c))
	case types.Int:
		if c > value.MaxInt || c < -value.MaxInt {
			return val{Value: value.Int(int64(c)), extra: &extra{cel: c}}
		}
		return plain(value.Int(int64(c)))
	case types.Uint:
		if c > math.MaxInt64 {
			return failf("this integer is too large").helpf("put it in quotes")
		}
		return fromCEL(types.Int(c))
	case types.Double:
		return fromDouble(c)
	case types.Bytes:
		return val{Value: value.String(string(c)), extra: &extra{cel: c}}
	case types.Timestamp, types.Duration:
		return val{Value: fromCEL(c.ConvertToType(types.StringType)).Value, extra: &extra{cel: c}}
	case *types.Type:
		return val{Value: value.String(c.TypeName()), extra: &extra{cel: c}}
	case *types.Optional:
		if !c.HasValue() {
			return absent()
		}
		return optional(fromCEL(c.GetValue()))
	case traits.Lister:
		size, _ := c.Size().(types.Int)
		items := listBuilder{items: make([]value.Value, 0, size)}
		for it := c.Iterator(); it.HasNext() == types.True; {
			items.add(fromCEL(it.Next()))
		}
		return items.list()
	case traits.Mapper:
		var fields mapBuilder
		for it := c.Iterator(); it.HasNext() == types.True; {
			key := it.Next()
			fields.set(fromCEL(key).Text(), fromCEL(c.Get(key)))
		}
		return fields.result(false)
	}
	return failf("a %s cannot be used here", c.Type().TypeName())
}

func fromDouble(d types.Double) val {
	if math.IsNaN(float64(d)) || math.IsInf(float64(d), 0) {
		return failf("the result is not a finite number").helpf("look for a division by zero")
	}
	v := plain(value.Number(float64(d)))
	if v.Kind() == value.KindInt {
		// It is an integer to all but arithmetic, where double(a) / b must not round.
		v.extra = &extra{cel: d}
	}
	return v
}
