package spec

import (
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/system/sealing"
)

// recipients reads `sealing`.
func (r *reader) recipients(f Field) []Name {
	if f.Value == nil {
		return nil
	}
	const example = "recipients: [age1…]"
	o := r.object(f, "`sealing`")
	o.require(example, "recipients")
	defer o.close()
	listed, reported := o.take("recipients"), len(r.problems)
	names := r.literals(listed)
	if listed.Value != nil && len(names) == 0 && len(r.problems) == reported {
		r.report(diag.Errorf(listed.At, codeBadValue, "there are no recipients, so nobody could open what is sealed").Helpf("name at least one, as in `%s`", example))
	}
	for _, name := range names {
		if !sealing.IsRecipient(name.Text) {
			d := diag.Errorf(name.At, codeBadValue, "this is not a public key of age").
				Helpf("give what `age-keygen -y KEYFILE` prints, which starts with age1. The key file itself must stay out of git")
			d.Conceal = true // it may be the private key
			r.report(d)
		}
	}
	return names
}

// RecipientsOf gives the public keys to which a stage's secrets are sealed: its own, or else the platform's.
func (p *Platform) RecipientsOf(stage string) (keys []string) {
	names := p.Recipients
	for _, s := range p.Stages {
		if s.Name.Text == stage && s.Recipients != nil {
			names = s.Recipients
		}
	}
	for _, name := range names {
		keys = append(keys, name.Text)
	}
	return keys
}
