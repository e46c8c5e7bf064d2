package stack

import "github.com/platc/platc/internal/model/diag"

const (
	// An address given to `recover` has no create that is in doubt.
	codeNotPending diag.Code = "not-pending"
	// A provider's credentials cannot be had.
	codeProvider diag.Code = "bad-provider"
)
