package deploy

import (
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// The digest of a param or var covers its spelling, since 1.1 and 1.10 are one number but two versions.
// The first release left the spelling out, so one recorded digest can have two meanings:
//
//	recorded       now    means
//	digest(1.10)   1.1    it changed
//	digest(1.1)    1.10   it changed, or it was 1.10 all along and the first release recorded it
//
// An input of the second kind is called respelt. It counts as a cause only where the change bears that out.

// spellings lists the parts of a value whose spelling matters. It is empty for most values, whose digests
// are therefore those of the first release.
func spellings(v value.Value) (text string) {
	if !v.Holds(shape.SpellingMatters) {
		return ""
	}
	v.Visit(func(path value.Path, part value.Value) bool {
		if shape.SpellingMatters(part) {
			text += "\n" + path.String() + " " + part.Text()
		}
		return true
	})
	return text
}

// isRespelt reports whether the stack has recorded the input's present value, but without its spelling.
func (q *inquiry) isRespelt(name string) bool {
	unspelt, ok := q.basis.unspelt[name]
	return ok && unspelt == q.preview.History.Inputs[name]
}

// respeltInputs gives a cause for each respelt input that passes the test.
func (q *inquiry) respeltInputs(r reading, test func(compiler.Influence) bool) (found []cause) {
	// The program's digest has always covered spelling.
	if len(q.basis.unspelt) == 0 || q.preview.History.Program == q.basis.spec {
		return nil
	}
	for _, influence := range q.influences(r) {
		if q.isRespelt(influenceName(influence)) && test(influence) {
			found = append(found, q.inputCause(influence, r.reader))
		}
	}
	return found
}

// showsRespelling reports whether a property that had a number of the input as JSON writes it now has it as spelt.
func showsRespelling(c *change.Change, input value.Value) bool {
	return input.Holds(func(scalar value.Value) bool {
		if !shape.SpellingMatters(scalar) {
			return false
		}
		plain, spelt, shows := value.From(scalar.Revealed()).Text(), scalar.Text(), false
		c.After.Visit(func(path value.Path, now value.Value) bool {
			was, _ := c.Before.At(path)
			shows = shows || strings.Contains(was.Text(), plain) && !strings.Contains(was.Text(), spelt) && strings.Contains(now.Text(), spelt)
			return !shows
		})
		return shows
	})
}
