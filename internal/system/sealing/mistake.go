package sealing

import (
	"errors"

	"github.com/platc/platc/internal/model/diag"
)

// The codes of a text that cannot be opened.
const (
	CodeNoKey   diag.Code = "no-sealing-key"
	codeBadSeal diag.Code = "bad-seal"
)

// Mistake restates an error of Parse or Open for the text's line, which it does not show.
func Mistake(at diag.Span, place Place, err error) diag.Diagnostic {
	d := diag.Errorf(at, codeBadSeal, "the sealed `%s` of %s cannot be opened: %v", place.Param, place.Name, err).
		Helpf("seal the value again: platc order USER/%s %s --seal %s", place.Stage, place.Name, place.Param)
	if _, ok := errors.AsType[KeyError](err); ok {
		d.Code, d.Help = CodeNoKey, "set "+KeyVariable+" to a file that has the private key of one of its recipients"
	} else if errors.Is(err, ErrNewer) {
		d.Help = "upgrade platc"
	}
	d.Conceal = true
	return d
}
