package pulumi

import (
	"sync"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/redact"
	"github.com/platc/platc/internal/value"
)

// redactor blanks a stack's secrets out of what providers say. Marks cannot follow a secret
// into an error message, or into an output that a provider forgot to mark.
type redactor struct {
	filter *redact.Filter
	// fromState runs on first need, which most runs never have.
	fromState func()
	values    *compiler.Evaluation
}

func newRedactor(state *ledger.Ledger, values *compiler.Evaluation) *redactor {
	r := &redactor{filter: &redact.Filter{}, values: values}
	r.fromState = sync.OnceFunc(func() {
		for _, e := range state.Entries {
			r.filter.AddValue(e.Properties())
			r.filter.AddValue(property.FromMap(e.Outputs))
		}
		r.filter.AddValue(property.FromMap(state.Record.Inputs()))
	})
	return r
}

func (r *redactor) learn() {
	r.fromState()
	if r.values != nil {
		r.filter.Add(r.values.Secrets()...)
	}
}

func (r *redactor) text(text string) string {
	r.learn()
	return r.filter.Text(text)
}

// minLeak is the length below which text that matches a secret is taken for chance.
const minLeak = 8

// value marks as secret each string that holds one. It uses what the redactor has learnt so far.
func (r *redactor) value(v value.Value) value.Value {
	r.fromState()
	switch {
	case v.IsSecret():
	case v.Kind() == value.KindString:
		if text := v.Text(); len(text) >= minLeak && r.filter.Text(text) != text {
			return v.Secret()
		}
	case v.Kind() == value.KindList:
		items := v.Items()
		for i := range items {
			items[i] = r.value(items[i])
		}
		return value.List(items...).Marked(v.Marks())
	case v.Kind() == value.KindMap && !v.IsOpen():
		fields := make(map[string]value.Value, v.Len())
		for key, field := range v.Unordered() {
			fields[key] = r.value(field)
		}
		return value.Map(fields).Marked(v.Marks())
	}
	return v
}
