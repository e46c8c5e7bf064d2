package expr

import (
	"regexp"
	"strings"
	"sync"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// expressionStart tells platc's names from the shell's variables by what follows them:
// ${stage} and ${env('X')} are expressions, while ${stage:-dev}, ${file} and ${params[@]} are the shell's.
var expressionStart = sync.OnceValue(func() *regexp.Regexp {
	const (
		name = `(?:user|stage|self|each|vars|params|locals|lookups|resources|components)`
		lead = `[\s!(]*(?:\w+\([\s!(]*)*`
	)
	function := `(?:ordered|env|file|secret|toJson|fromJson|toYaml|fromYaml|merge|sha256|cidrSubnet|` +
		`(?:` + strings.Join(namespaces, "|") + `)\.\w+)`
	return regexp.MustCompile(`^(?:\s*` + name + `(?:[\s}<>]|[=!]=|\[[^@*]|$)|` + lead + `(?:` + name + `\.|` + function + `\s*\())`)
})

// laterFunction starts a call that only gets a warning. The first release had no such function, and so took
// a script that writes ${asset('a.css')} into a template of another language.
var laterFunction = regexp.MustCompile(`^[\s!(]*(?:\w+\([\s!(]*)*(?:asset|textAsset|archive|base64Sha256|inGroup|` +
	`template|fromYamlAll|deepMerge|trimPrefix|trimSuffix|urlEncode|cidrHost|cidrContains|regex\.\w+|` +
	`coalesce|compact|keys|values|sum|indent|md5)\s*\(`)

// CompileScript compiles a command. A scalar is a shell script and is taken literally, so that no value
// can become code. A list of arguments is compiled as by Compile.
func CompileScript(n *spec.Node) (*Template, diag.List) {
	if n == nil || n.Kind != spec.Scalar || n.Value.IsNull() {
		return Compile(n)
	}
	var mistakes diag.List
	var secretCall *spec.Node
	text := n.Value.Text()
	for start := nextOpening(text, 0); start >= 0; {
		end := start + 2
		if refused := expressionStart().MatchString(text[end:]); refused || laterFunction.MatchString(text[end:]) {
			shown := "${…}"
			brace, closed := closingBrace(text, end)
			if end = len(text); closed {
				end = brace + 1
				shown = text[start:end]
			}
			if likeSecretCall.MatchString(text[start:]) {
				secretCall = n
			}
			name := variableFor(shown)
			mistake := diag.Errorf(n.Span(start, end), codeInScript, "a shell script cannot hold an expression").
				Helpf("add `environment: {%s: %q}` and write \"$%s\" in the script; for a variable of the shell, write $${", name, shown, name)
			if mistake.Warning = !refused; !refused {
				end = start + 2 // What is inside may still be refused.
			}
			mistakes.Add(mistake)
		}
		start = nextOpening(text, end)
	}
	if mistakes.HasErrors() {
		return &Template{at: n.At, fixed: value.Unknown(), dynamic: true, secretCall: secretCall}, mistakes
	}
	return &Template{at: n.At, fixed: value.String(unescape(text))}, mistakes
}

// variableFor suggests the name of an environment variable to carry an expression.
func variableFor(expression string) string {
	name := strings.Trim(expression[strings.LastIndexByte(expression, '.')+1:], "${} ")
	if name == "" || !isLetter(name[0]) || nameEnd(name, wordEnd(name, 0)) < len(name) {
		return "VALUE"
	}
	name = strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	switch name {
	case "USER", "PATH", "HOME", "SHELL":
		return "MY_" + name
	}
	return name
}
