package spec

import (
	"strings"

	"github.com/platc/platc/internal/model/diag"
)

// Deprecation says that a component, a param or an output is on its way out.
type Deprecation struct {
	At diag.Span
	// Advice is empty for `deprecated: true`.
	Advice string
}

// Deprecation reads the key `deprecated` of a map, such as a param's schema. It is nil if that is left out or false.
func (n *Node) Deprecation() *Deprecation {
	written := n.Get("deprecated")
	if written.isNull() || written.Kind != Scalar {
		return nil
	}
	switch set, isBool := parseBool(written.Value.Text()); {
	case !isBool:
		return &Deprecation{At: written.At, Advice: written.Value.Text()}
	case set:
		return &Deprecation{At: written.At}
	}
	return nil
}

func (o *object) deprecation() *Deprecation {
	o.r.checkDeprecated(o.take("deprecated"))
	return o.self.Value.Deprecation()
}

// checkDeprecated refuses what looks like a condition, which would deprecate the thing for everyone. Advice may quote an expression.
func (r *reader) checkDeprecated(f Field) {
	const want = "true, false or text"
	if text := r.scalar(f, want, "write true, or say what to use instead").Data().Text(); strings.HasPrefix(text, "${") && strings.HasSuffix(text, "}") {
		r.wrong(f, want, "`${…}` is not evaluated here; to warn only some stacks, write a policy with `warn`")
	}
}
