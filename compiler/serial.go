package compiler

import (
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

func (s *scope) describeSerial(described *Resource) {
	r := s.node.resource
	v := s.eval(r.serial)
	if v.Kind() == value.KindString && v.Text() == "rolling" {
		described.Serial, described.Rolling = true, true
		s.checkRolling(r)
		return
	}
	switch flag, problems := boolType.Conform(v); {
	case len(problems) > 0:
		s.report(diag.Errorf(r.serial.node.At, codeBadValue, "`serial` must be true, false or rolling, and this gives %s", v).
			Helpf("write one ${…} with nothing around it, as in ${stage == 'prod' ? 'rolling' : false}"))
	case flag.Kind() == value.KindUnknown:
		s.mustBeKnown(r.serial, "`serial`")
	default:
		described.Serial = flag.AsBool()
	}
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
