package spec

import (
	"slices"

	"github.com/platc/platc/internal/model/diag"
)

// policies reads those of the platform, or of a component. Only the platform's take `each`.
func (r *reader) policies(f Field, ofPlatform bool) []*Policy {
	names := scope{}
	return sound(r, f, func(item Field) *Policy {
		policy := r.policy(item, ofPlatform)
		if policy.Name.Text != "" {
			r.checkName(policy.Name, "policy")
			r.declare(names, policy.Name, "policy", "rename one, so that --override can tell them apart")
		}
		return policy
	})
}

func (r *reader) policy(f Field, ofPlatform bool) *Policy {
	o := r.object(f, "a policy")
	o.require("name: no-database-loss", "name")
	defer o.close()
	name, deny, warn := o.take("name"), o.take("deny"), o.take("warn")
	if deny.Value != nil && warn.Value != nil {
		r.report(diag.Errorf(warn.At, codeDuplicate, "a policy has either `deny` or `warn`").
			Notef(deny.At, "`deny` is here").Helpf("keep one of the two, or write two policies"))
	}
	policy := &Policy{Name: r.literal(name), Deny: r.condition(deny), Warn: r.condition(warn), Message: r.template(o.take("message"))}
	if ofPlatform {
		o.require("deny: ${change.action == 'delete'}", "deny", "warn")
		policy.Each = r.policySubject(o.take("each"))
	} else {
		o.require("deny: ${params.cpus > 2}", "deny", "warn")
		o.hint = "a component's policy judges each order of it, and only those in platform.yaml take `each`; "
	}
	return policy
}

func (r *reader) policySubject(f Field) Name {
	subject := r.literal(f)
	if subject.Text != "" && !slices.Contains([]string{"change", "resource", "stack"}, subject.Text) {
		r.report(diag.Errorf(subject.At, codeBadValue, "a policy cannot judge each %s", quote(subject.Text)).Helpf("write change, resource or stack"))
	}
	return subject
}
