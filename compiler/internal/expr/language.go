package expr

import (
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/ext"
)

// What an expression can call is a promise to users, so an upgrade of CEL must not change it. Three things see to that:
//
//	celLibrary             asks for fixed versions of the extensions; the default is whatever is newest
//	fromCELLibrary         lists what is taken by name, since CEL's standard functions have no version
//	testdata/language.txt  lists every overload, and a test compares it with what there is

func celLibrary() map[string]*decls.FunctionDecl { return celEnv().Functions() }

func celEnv() *cel.Env {
	env, err := cel.NewEnv(
		cel.OptionalTypes(cel.OptionalTypesVersion(4)),
		ext.Strings(ext.StringsVersion(5)),
		ext.Lists(ext.ListsVersion(5)),
		ext.Math(ext.MathVersion(3)),
		ext.Sets(ext.SetsVersion(0)),
		ext.Encoders(ext.EncodersVersion(2)),
		ext.Regex(ext.RegexVersion(0)),
	)
	if err != nil {
		panic(err)
	}
	return env
}

// fromCELLibrary starts with the operators, under CEL's names for them.
var fromCELLibrary = strings.Fields(`
	!_ -_ _+_ _-_ _*_ _/_ _%_ _==_ _!=_ _<_ _<=_ _>_ _>=_ _&&_ _||_ _?_:_ _[_] _[?_] _?._ @in _in_ __not_strictly_false__

	bool bytes double duration dyn int string timestamp type uint

	charAt contains endsWith format indexOf lastIndexOf lowerAscii matches replace reverse size split startsWith
	strings.quote substring trim upperAscii regex.extract regex.extractAll regex.replace

	distinct first flatten hasAll hasAny hasExactly hasOnly join last lists.range slice sort
	sets.contains sets.equivalent sets.intersects

	hasValue optional.none optional.of optional.ofNonZeroValue optional.unwrap or orValue unwrapOpt value

	math.abs math.bitAnd math.bitNot math.bitOr math.bitShiftLeft math.bitShiftRight math.bitXor math.ceil math.floor
	math.isFinite math.isInf math.isNaN math.round math.sign math.sqrt math.trunc

	base64.decode base64.decodeUrl base64.encode base64.encodeUrl json.encode json.parse yaml.encode yaml.parse

	getDate getDayOfMonth getDayOfWeek getDayOfYear getFullYear getHours getMilliseconds getMinutes getMonth getSeconds
`)
