package program

import (
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

func (g *Goal) isCommand() bool { return g.Resource.Token == shape.CommandToken }

// properties are what the provider gets. A command is also told of its secretOutputs, and Helm of its secret values.
func (g *Goal) properties() value.Value {
	if g.Resource.Token == shape.ReleaseToken {
		return shape.WithSecretValues(g.Sent)
	}
	if !g.isCommand() || len(g.Options.SecretOutputs) == 0 {
		return g.Sent
	}
	return builtin.Withholding(g.Sent, g.Options.SecretOutputs)
}

// adoptionQuestion is what a provider needs besides the id to find the object to adopt. Only a command needs anything.
func (g *Goal) adoptionQuestion() value.Value {
	if !g.isCommand() {
		return value.Null()
	}
	return builtin.AdoptionQuestion(g.URN, g.properties(), value.String(g.Adopt).Marked(value.Marks{Secret: g.SecretAdopt}))
}

// hiddenCopies are the outputs in which a command repeats one that is secret.
func (g *Goal) hiddenCopies() []string {
	if g.isCommand() && slices.Contains(g.Options.SecretOutputs, "json") {
		return []string{builtin.AppliedKey}
	}
	return nil
}
