package stack

import (
	"cmp"
	"context"
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/recorded"
	"github.com/platc/platc/internal/model/value"
)

// Objects implements recorded.Lister. It needs the state's key even where no secret is to be shown,
// since only the secrets themselves tell which ids and outputs repeat one.
func (s *Stack) Objects(ctx context.Context) ([]recorded.Object, error) {
	state, _, err := s.Read(ctx, s.Engine.Load)
	if err != nil {
		return nil, err
	}
	redactor := newRedactor(state, nil)
	redactor.Learn()
	var current, outgoing []recorded.Object
	for _, e := range state.Entries {
		if !e.IsReal() && e.Role != ledger.Group {
			continue
		}
		properties, outputs := property.Visible(e.Inputs), property.Visible(e.Outputs)
		own := secretTexts(value.List(properties, outputs))
		// The redactor takes a match with a short secret for chance. Within one object it is not.
		shown := func(v value.Value) value.Value { return property.MarkRepeats(redactor.Value(v.Legible()), own...) }
		object := recorded.Object{
			Address: e.Address, Type: string(e.Type), Properties: shown(properties), Outputs: shown(outputs),
			Protected: e.Protect, Retained: e.RetainOnDelete, Adopted: state.IsAdopted(e), Tainted: e.Taint, Outgoing: e.Delete,
		}
		if e.ID != "" {
			object.ID = shown(value.String(string(e.ID)))
		}
		if e.Delete {
			outgoing = append(outgoing, object)
		} else {
			current = append(current, object)
		}
	}
	objects := slices.Concat(current, outgoing)
	slices.SortStableFunc(objects, func(a, b recorded.Object) int { return cmp.Compare(a.Address, b.Address) })
	return objects, nil
}

// secretTexts are the strings that are marked secret themselves.
func secretTexts(v value.Value) (texts []string) {
	v.Visit(func(_ value.Path, part value.Value) bool {
		if part.IsSecret() && part.Kind() == value.KindString {
			texts = append(texts, part.Text())
		}
		return true
	})
	return texts
}
