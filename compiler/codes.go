package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/diag"
)

const (
	codeUnknownName       diag.Code = "unknown-name"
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
	codeDuplicate         diag.Code = "duplicate"
	codeNotOrdered        diag.Code = "not-ordered"
	codeNotAllowed        diag.Code = "not-allowed"
	codeNotKnownYet       diag.Code = "not-known-yet"
	codeUnsetEnv          diag.Code = "unset-env"
	codeUnreadable        diag.Code = "unreadable"
	codeTooLarge          diag.Code = "too-large"
	codeCycle             diag.Code = "cycle"
	codeSchemaUnavailable diag.Code = "schema-unavailable"
	codeUnmatchedPatch    diag.Code = "unmatched-patch"
)

// suggest is the help for a name that is not among the candidates.
func suggest(word string, candidates []string, otherwise string) string {
	const mostListed = 12
	if i := strings.LastIndexByte(word, '-'); i > 0 && slices.Contains(candidates, word[:i]) && subtracts(word[i+1:]) {
		return "did you mean `" + word[:i] + "`? A name may hold hyphens, so subtraction needs spaces: " + word[:i] + " - " + word[i+1:]
	}
	if closest, ok := diag.Closest(word, candidates); ok {
		return "did you mean `" + closest + "`?"
	}
	if len(candidates) == 0 || len(candidates) > mostListed {
		return otherwise
	}
	return "use one of " + strings.Join(slices.Sorted(slices.Values(candidates)), ", ") + "; or " + otherwise
}

func warning(d diag.Diagnostic) diag.Diagnostic {
	d.Warning = true
	return d
}

func quoted(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }

func subtracts(rest string) bool {
	return strings.Trim(rest, "0123456789") == "" || pathLength(rest) > 1
}
