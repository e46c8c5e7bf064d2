package compiler

import (
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// advise warns of what a schema allows and does not recommend. Once, when the stack is bound, is enough.
func (s *scope) advise(t *shape.Type, v value.Value, from origin) {
	if !s.e.checking {
		return
	}
	advice := t.Advise(v)
	for _, p := range advice[:min(len(advice), mostProblems)] {
		s.report(warning(diag.Errorf(from.place(p), problemCodes[p.Kind], "`%s` %s", p.Path, p.Message)).Helpf("%s", p.Help))
	}
}

// deprecate passes on a schema's message, if it has one.
func (s *signature) deprecate(at diag.Span, what, message string) {
	if message != "" {
		s.problems.Add(warning(diag.Errorf(at, codeDeprecated, "%s is deprecated", what)).Helpf("%s", message))
	}
}
