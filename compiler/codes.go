package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/diag"
)

const (
	codeUnknownName       diag.Code = "unknown-name"
	codeFailed            diag.Code = "expression-failed"
	codeUnknownComponent  diag.Code = "unknown-component"
	codeUnknownType       diag.Code = "unknown-type"
	codeUnknownProperty   diag.Code = "unknown-property"
	codeUnknownStack      diag.Code = "unknown-stack"
	codeMissingProperty   diag.Code = "missing-property"
	codeMissingParam      diag.Code = "missing-param"
	codeBadParam          diag.Code = "bad-param"
	codeBadSchema         diag.Code = "bad-schema"
	codeBadValue          diag.Code = "bad-value"
	codeBadKey            diag.Code = "bad-key"
	codeBadMove           diag.Code = "bad-move"
	codeBadProvider       diag.Code = "bad-provider"
	codePackagedOption    diag.Code = "packaged-option"
	codeDuplicate         diag.Code = "duplicate"
	codeNotOrdered        diag.Code = "not-ordered"
	codeNotAllowed        diag.Code = "not-allowed"
	codeNotKnownYet       diag.Code = "not-known-yet"
	codeUnsetEnv          diag.Code = "unset-env"
	codePlainSecret       diag.Code = "plain-secret"
	codeStaleSeal         diag.Code = "stale-seal"
	codeUnreadable        diag.Code = "unreadable"
	codeTooLarge          diag.Code = "too-large"
	codeTooCostly         diag.Code = "expression-too-costly"
	codeCycle             diag.Code = "cycle"
	codeSchemaUnavailable diag.Code = "schema-unavailable"
	codeSampled           diag.Code = "sampled"
	codeUnmatchedPatch    diag.Code = "unmatched-patch"
	codeDeprecated        diag.Code = "deprecated"
	codePolicy            diag.Code = "policy"
	codeUnmatchedValue    diag.Code = "unmatched-value"
	codeNotAnAsset        diag.Code = "not-an-asset"
)

// suggest is diag.Suggest, and lists the candidates if they are few.
func suggest(word string, candidates []string, otherwise string) string {
	const mostListed = 12
	if len(candidates) > 0 && len(candidates) <= mostListed {
		otherwise = "use one of " + strings.Join(slices.Sorted(slices.Values(candidates)), ", ") + "; or " + otherwise
	}
	return diag.Suggest(word, candidates, otherwise)
}

// suggestInExpression is suggest for a name that may be a subtraction without its spaces.
func suggestInExpression(word string, candidates []string, otherwise string) string {
	if help, ok := expr.Subtraction(word, candidates); ok {
		return help
	}
	return suggest(word, candidates, otherwise)
}

func warning(d diag.Diagnostic) diag.Diagnostic {
	d.Warning = true
	return d
}

func quoted(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }
