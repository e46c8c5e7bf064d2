package value

import (
	"testing"

	"github.com/platc/platc/internal/model/addr"
)

var fromDisk = Marks{Sources: []addr.Address{{Component: "vm", Name: "disk"}}}

func TestRebuildingKeepsWhatIsSaidOfTheWhole(t *testing.T) {
	whole := Map(map[string]Value{"a": Int(1), "b": Int(2).Secret()}).Opened().Marked(fromDisk)
	for name, v := range map[string]Value{
		"Rebuilt": whole.Rebuilt(func(at Segment, part Value) Value {
			if at.Key == "a" {
				return Int(3)
			}
			return part
		}),
		"WithFields": whole.WithFields(map[string]Value{"a": Int(3)}),
		"With":       whole.With(Path{{Key: "a"}}, Int(3)),
	} {
		if v.String() != `{"a":3,"b":"(secret)"}` || !v.IsOpen() || len(v.Marks().Sources) != 1 {
			t.Errorf("%s gives %s, open %v, with the marks %v", name, v, v.IsOpen(), v.Marks())
		}
	}
	if whole.Get("a").AsInt() != 1 {
		t.Errorf("the original became %s", whole)
	}
}

func TestDetachedReachesTheOutputsOfAResource(t *testing.T) {
	v := List(Resource("urn", map[string]Value{"key": String("k").Secret().Marked(fromDisk)})).Marked(fromDisk).Detached()
	if marks := v.AllMarks(); !marks.Secret || len(marks.Sources) > 0 || v.Item(0).Ref() != "urn" {
		t.Errorf("%s has the marks %v", v, marks)
	}
}
