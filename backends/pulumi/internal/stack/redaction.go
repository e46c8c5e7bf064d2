package stack

import (
	"context"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/redact"
	"github.com/platc/platc/internal/model/value"
)

// What is said of an id that repeats a secret. The engine cannot encrypt ids.
const (
	SecretIDWarning = "repeats a secret, and the state holds ids in plain text"
	SecretIDHelp    = "platc hides it everywhere else; to keep it out of the state, use a type whose id is something else, such as random:Password"
)

// Redactor blanks a stack's secrets out of what providers say. Marks cannot follow a secret
// into an error message, or into an output that a provider forgot to mark.
type Redactor struct {
	filter *redact.Filter
	// logins are blanked in what providers say, but mark no value: a plan must not depend on who made it.
	logins redact.Filter
	// fromState runs on first need, which most runs never have.
	fromState func()
	values    *compiler.Evaluation

	mutex sync.Mutex
	// unsifted are the entries with a list that is secret as a whole. All of it is blanked until
	// the program's properties tell which parts are plain. whole is their filter, or nil if out of date.
	unsifted map[resource.URN]*ledger.Entry
	whole    *redact.Filter
}

func newRedactor(state *ledger.Ledger, values *compiler.Evaluation) *Redactor {
	r := &Redactor{filter: &redact.Filter{}, values: values, unsifted: map[resource.URN]*ledger.Entry{}}
	r.fromState = sync.OnceFunc(func() {
		for _, e := range state.Entries {
			if !e.Delete && hasSecretList(e.Properties()) {
				r.unsifted[e.URN] = e
			} else {
				learnEntry(r.filter, e, value.Null())
			}
		}
		r.filter.AddValue(state.Record.Encode())
	})
	return r
}

// Redact is Redactor.Secrets for a command that makes no plan. It also knows what a create that is in doubt was sent.
func (s *Stack) Redact(ctx context.Context, text string, others []string) (string, error) {
	state, _, err := s.Read(ctx, s.Engine.Load)
	if err != nil {
		return "", err
	}
	r := newRedactor(state, nil)
	r.filter.Add(others...)
	for _, op := range state.Pending {
		r.filter.AddValue(property.FromMap(op.Resource.Inputs))
	}
	return r.Secrets(text), nil
}

func learnEntry(filter *redact.Filter, e *ledger.Entry, sent value.Value) {
	filter.AddValue(property.Narrow(e.Properties(), sent))
	filter.AddValue(property.Narrow(property.Visible(e.Outputs), sent))
}

func hasSecretList(v value.Value) bool {
	for _, field := range v.Unordered() {
		if hasSecretList(field) {
			return true
		}
	}
	return v.Kind() == value.KindList && v.IsSecret()
}

// Sending learns from the properties that the program gives a resource.
func (r *Redactor) Sending(urn resource.URN, sent value.Value) {
	if !sent.AllMarks().Secret {
		return
	}
	r.fromState()
	r.filter.AddValue(sent)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if e := r.unsifted[urn]; e != nil {
		learnEntry(r.filter, e, sent)
		delete(r.unsifted, urn)
		r.whole = nil
	}
}

func (r *Redactor) wholeLists() *redact.Filter {
	r.fromState()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.whole == nil {
		r.whole = &redact.Filter{}
		for _, e := range r.unsifted {
			learnEntry(r.whole, e, value.Null())
		}
	}
	return r.whole
}

// Learn takes in the secrets of the state, and those that the program has evaluated so far.
func (r *Redactor) Learn() {
	r.fromState()
	if r.values != nil {
		r.filter.Add(r.values.Secrets()...)
	}
}

// Share makes it use, and add to, the secrets that another has learnt.
func (r *Redactor) Share(other *Redactor) { r.filter = other.filter }

// Text blanks every secret and login.
func (r *Redactor) Text(text string) string { return r.logins.Text(r.Secrets(text)) }

// Secrets is Text, but leaves the logins, for what a plan shows or digests.
func (r *Redactor) Secrets(text string) string {
	r.Learn()
	return r.wholeLists().Text(r.filter.Text(text))
}

// Value marks as secret each string that holds one. It uses what the redactor has learnt so far.
func (r *Redactor) Value(v value.Value) value.Value {
	return property.MarkLeaks(v, r.wholeLists(), r.filter)
}
