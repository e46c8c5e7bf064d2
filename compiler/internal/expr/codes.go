package expr

import "github.com/platc/platc/internal/model/diag"

const (
	codeSyntax      diag.Code = "expression-syntax"
	codeUnknownName diag.Code = "unknown-name"
	codeFailed      diag.Code = "expression-failed"
	codeCost        diag.Code = "expression-too-costly"
	codeInScript    diag.Code = "expression-in-script"

	codeDefaultSkipped diag.Code = "default-skipped"
	codeTagDropped     diag.Code = "tag-dropped"
)
