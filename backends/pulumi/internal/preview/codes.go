package preview

import "github.com/platc/platc/internal/model/diag"

const (
	// A value cannot be used with the engine that runs the stack.
	codeBadValue diag.Code = "bad-value"
	// Two files have one path.
	codeDuplicate diag.Code = "duplicate"
	// Two addresses would manage one object, or a move cannot keep its object.
	codeMove diag.Code = "bad-move"
)
