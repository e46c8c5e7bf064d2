package compiler

import (
	"slices"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/redact"
	"github.com/platc/platc/internal/model/value"
)

// judge asks policies, with the values of one Evaluation.
type judge struct {
	e        *Evaluation
	override []string
	// problems are those of the policies that failed to evaluate, unless they are overridden.
	problems diag.List
	secrets  redact.Filter
}

// hearing is the scope in which one policy is asked about one thing. It is apart from the stack's nodes:
// what a policy reads changes nothing that is deployed.
type hearing struct {
	*scope
	policy *policy
	// judged is the value of change, resource or orders.
	judged value.Value
	// formerly, unless it is nil, has the answers of ordered() in place of the stack.
	formerly map[string]bool
	// explaining is set for the message, which reads secrets and unknowns as their placeholders.
	explaining bool

	// consulted are the params, locals and vars that it has read, and asked the answers that ordered() has given.
	consulted []*node
	asked     []Influence
}

func (j *judge) hear(p *policy, in *placed, judged value.Value) *hearing {
	h := &hearing{scope: j.e.scope(&node{owner: in, at: p.Name.At}), policy: p, judged: judged}
	h.through = h
	return h
}

// Resolve implements expr.Scope.
func (h *hearing) Resolve(path []string) (v value.Value, err error) {
	if isJudged(path[0]) {
		v = h.judged
	} else if v, err = h.scope.Resolve(path); pathLength(path[0]) > 1 {
		_ = h.reach(path, func(n *node) {
			h.consulted, v = append(h.consulted, n), v.Marked(value.Marks{Secret: n.revealsSecret()})
		})
	}
	if h.explaining {
		v = masked(v)
	}
	return v, err
}

func isJudged(root string) bool { return root == "change" || root == "resource" || root == "orders" }

// revealsSecret reports whether a secret is made from the value, or from anything that the value is made from.
func (n *node) revealsSecret() bool {
	return n.concealed || slices.ContainsFunc(inputsOf([]*node{n}), func(input *node) bool { return input.concealed })
}

// masked keeps one secret in a message from hiding the rest of it.
func masked(v value.Value) value.Value {
	switch {
	case v.IsSecret():
		return value.String(value.SecretText)
	case v.Kind() == value.KindUnknown:
		return value.String(value.UnknownText)
	case v.Kind() == value.KindResource:
		return value.From(v.Masked())
	}
	return v.Rebuilt(func(_ value.Segment, part value.Value) value.Value { return masked(part) })
}

// Ordered implements expr.Scope.
func (h *hearing) Ordered(name string) (bool, error) {
	ordered, err := h.scope.Ordered(name)
	h.asked = append(h.asked, Influence{Kind: string(roleOrdered), Name: name, Value: value.Bool(ordered)})
	if h.formerly != nil {
		ordered = h.formerly[name]
	}
	return ordered, err
}

// holds gives true, false or unknown. A condition that fails is unknown.
func (h *hearing) holds() value.Value {
	h.e.mu.Lock()
	defer h.e.mu.Unlock()
	return h.condition(h.policy.condition)
}

// decide gives the verdict, if the condition may hold. what names the subject, for an error.
func (j *judge) decide(h *hearing, what string) (_ Verdict, holds bool) {
	return j.verdict(h, h.holds(), what)
}

func (j *judge) verdict(h *hearing, answer value.Value, what string) (_ Verdict, holds bool) {
	name := h.policy.Name
	v := Verdict{Policy: name.Text, Deny: h.policy.Deny != nil}
	if i := slices.IndexFunc(h.problems, func(d diag.Diagnostic) bool { return !d.Warning }); i >= 0 && slices.Contains(j.override, name.Text) {
		v.Failure = j.redacted(h.problems[i].Error())
		return v, true
	}
	for _, d := range h.problems {
		if d.Message = j.redacted(d.Message); !d.Warning {
			d = d.Notef(name.At, "while this policy judged %s; `--override %s` lifts it for one run", what, name.Text)
		}
		j.problems.Add(d)
	}
	if h.failed() || isFalse(answer) {
		return v, false
	}
	v.Unknown, v.Message = answer.Kind() == value.KindUnknown, j.redacted(j.hear(h.policy, h.in, h.judged).explain())
	return v, true
}

// explain gives the message. One that fails must not stand in the way of its verdict, and is shown as written.
func (h *hearing) explain() string {
	h.e.mu.Lock()
	defer h.e.mu.Unlock()
	h.explaining = true
	switch message := h.eval(h.policy.message); {
	case h.policy.message == nil:
		return ""
	case h.failed():
		return h.policy.Message.Value.Text()
	case message.IsSecret():
		return value.SecretText
	case !isScalar(message):
		return message.String()
	default:
		return message.Text()
	}
}

// redacted catches the plain value that repeats a secret, which no mark follows.
func (j *judge) redacted(text string) string {
	if text == "" {
		return ""
	}
	j.secrets.Add(j.e.Secrets()...)
	return j.secrets.Text(text)
}
