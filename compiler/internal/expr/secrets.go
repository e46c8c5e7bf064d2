package expr

import (
	"regexp"

	"github.com/platc/platc/spec"
)

// SecretCalls lists the scalars and keys in which an expression calls secret(), on any branch.
func (t *Template) SecretCalls() []*spec.Node {
	if t.Constant() {
		return nil
	}
	var found []*spec.Node
	if t.secretCall != nil {
		found = append(found, t.secretCall)
	}
	for i, part := range t.parts {
		if t.keys != nil {
			found = append(found, t.keys[i].SecretCalls()...)
		}
		found = append(found, part.SecretCalls()...)
	}
	return found
}

// likeSecretCall is for an expression with a mistake, which has no whole tree. Its error must not show a secret either.
var likeSecretCall = regexp.MustCompile(`\b(?:secret|sealed)\s*\(`)

// mayCallSecret takes the scalar's text from the start of the expression on. After a syntax error,
// such as a missing quote, nobody knows where the expression was meant to end.
func (p *program) mayCallSecret(rest string) bool {
	switch {
	case p.root == nil:
		return likeSecretCall.MatchString(rest)
	case len(p.mistakes) > 0:
		return likeSecretCall.MatchString(p.source)
	}
	return p.callsSecret
}
