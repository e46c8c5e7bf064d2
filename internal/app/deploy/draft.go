package deploy

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"maps"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/model/plan"
)

// With a key service a stack gets its key with its first write, and a plan writes nothing. Until then each process
// has a draft of its own, so a digest that rests on the key would never be the same twice. Such a plan has two parts:
//
//	Digest, Basis   leave secrets out     --approve and --plan compare them
//	Keyed           has the rest, and     only --plan can compare that, by having the
//	                the wrapped draft     key service open the saved plan's draft
//
// Pulumi Cloud's own encryption cannot wrap a draft, so there a plan has only the first part.

// A keyDrafter is a backends.Stack whose DigestKey may be a draft.
type keyDrafter interface {
	// DraftKey says whether it is, and then gives it wrapped, or why it cannot be made, or neither if nothing wraps it.
	DraftKey(ctx context.Context) (isDraft bool, wrapped []byte, err error)
	// DigestKeyOf is what DigestKey gave where DraftKey gave wrapped.
	DigestKeyOf(ctx context.Context, wrapped []byte) ([]byte, error)
}

// A draft is a key that is not the stack's yet.
type draft struct {
	drafter keyDrafter
	wrapped []byte
	// failure is why there is none, as for a role that may only decrypt. The plan can be made all the same.
	failure error
}

// unwrappable says that no saved plan can have the key, whoever makes it.
func (d *draft) unwrappable() bool { return d.wrapped == nil && d.failure == nil }

// unusable is why nothing may be stored from this plan, or nil: its digests of secrets are not under the stack's key.
func (d *draft) unusable() error {
	if d == nil {
		return nil
	}
	return d.failure
}

// digestKey gives no draft for the key that the stack has.
func digestKey(ctx context.Context, stack backends.Stack) (key []byte, d *draft, err error) {
	if drafter, ok := stack.(keyDrafter); ok {
		switch isDraft, wrapped, err := drafter.DraftKey(ctx); {
		case isDraft && err != nil:
			return []byte(rand.Text()), &draft{drafter: drafter, failure: err}, nil //nolint:nilerr // The draft has it.
		case err != nil:
			return nil, nil, err
		case isDraft:
			d = &draft{drafter: drafter, wrapped: wrapped}
		}
	}
	key, err = stack.DigestKey(ctx)
	return key, d, err
}

// sealDraft parts the digests of a plan that was sealed with a draft.
func (p *Proposal) sealDraft() error {
	bare, err := newBasis(&hasher{}, p.program, p.preview)
	if err != nil {
		return err
	}
	keyed := p.Plan.Basis
	p.Plan.Basis, p.Plan.Digest = p.digests(bare)
	help := "a saved plan does: make one with `platc plan --out FILE`, and apply it with --plan"
	switch d := p.basis.draft; {
	case d.unwrappable():
		help = "nor does a saved plan: in Pulumi Cloud the key comes with the next apply, unless the stack starts with `secretsProvider: passphrase`"
	case d.failure != nil:
		help = "a saved plan would, but this one has no key for that, so only --approve can apply it: " + d.failure.Error()
	default:
		p.Plan.Keyed = &plan.Keyed{WrappedKey: base64.StdEncoding.EncodeToString(d.wrapped), Basis: p.onlyKeyed(keyed)}
	}
	p.notice(plan.Warning, "key", "", help, "the stack has no key yet, so the digest does not cover its secrets, or what they are made from")
	return bare.err
}

// onlyKeyed drops the entries that the plan's own Basis has too.
func (p *Proposal) onlyKeyed(keyed map[string]string) map[string]string {
	maps.DeleteFunc(keyed, func(name, digest string) bool { return p.Plan.Basis[name] == digest })
	return keyed
}

// StaleSecrets gives a *RefusedError unless a saved plan, which has this one's digest, was made with the same secrets.
// Whoever wrote that file may know its key, so no digest under that key leaves this function.
func (p *Proposal) StaleSecrets(ctx context.Context, saved *plan.Stack) error {
	if saved == nil || p.basis.draft == nil || p.basis.draft.unwrappable() {
		return nil
	}
	if saved.Keyed == nil {
		return Refusef("%s: the saved plan has no key, so nothing shows that it was made with these secrets"+
			"\n  help: plan again with the right to encrypt; or approve all but the secrets with --approve", p.Plan.Stack)
	}
	key, err := base64.StdEncoding.DecodeString(saved.Keyed.WrappedKey)
	if err == nil {
		key, err = p.basis.draft.drafter.DigestKeyOf(ctx, key)
	}
	if err != nil {
		return fmt.Errorf("%s: opening the saved plan's key: %w", p.Plan.Stack, err)
	}
	b, err := newBasis(&hasher{key: func() ([]byte, error) { return key, nil }}, p.program, p.preview)
	if err != nil {
		return err
	}
	now, _ := p.digests(b)
	if now = p.onlyKeyed(now); b.err != nil || maps.Equal(saved.Keyed.Basis, now) {
		return b.err
	}
	return Stalef("%s: the plan has changed since it was approved, in a secret%s%s", p.Plan.Stack, listed(basisDifferences(saved.Keyed.Basis, now)), staleHelp)
}
