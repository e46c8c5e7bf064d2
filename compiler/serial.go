package compiler

import (
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

func (s *scope) serial() (serial, rolling bool) {
	src := s.node.resource.serial
	v := s.eval(src)
	if v.Kind() == value.KindString && v.Text() == "rolling" {
		return true, true
	}
	flag, problems := boolType.Conform(v)
	if len(problems) > 0 {
		s.report(diag.Errorf(src.node.At, codeBadValue, "`serial` must be true, false or rolling, and this gives %s", v).
			Helpf("write one ${…} with nothing around it, as in ${stage == 'prod' ? 'rolling' : false}"))
	} else if flag.Kind() == value.KindUnknown {
		s.mustBeKnown(src, "`serial`")
	}
	return flag.AsBool(), false
}

// checkRolling refuses the keys that update every instance before any of them could be checked.
func (s *scope) checkRolling(r *resource) {
	refuse := func(key string, at diag.Span, why string) {
		s.report(diag.Errorf(at, codeBadValue, "a resource with `serial: rolling` cannot have `%s`: %s", key, why).
			Notef(r.serial.node.At, "it rolls because of this").
			Helpf("use `serial: true`, or move what `%s` sets to a resource of its own", key))
	}
	if len(r.Late) > 0 {
		refuse("late", r.Late[0].At, "all its instances would be created before the first is complete")
	}
	if len(r.During) > 0 {
		refuse("during", r.During[0].At, "all its instances would be held at once")
	}
}
