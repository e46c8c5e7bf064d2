package compiler

import (
	"slices"
	"strings"
	"sync"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

const builtinPackage = "platc"

// packageSchema is asked for once, when the first stack needs it, with every token that the catalog uses.
type packageSchema struct {
	tokens map[string]bool
	load   func() (*shape.Package, diag.List)
}

func (c *Catalog) schemaOf(pkg Package, at diag.Span) *packageSchema {
	if s := c.schemas[pkg]; s != nil {
		return s
	}
	s := &packageSchema{tokens: map[string]bool{}}
	s.load = sync.OnceValues(func() (*shape.Package, diag.List) {
		if c.host.Schemas == nil {
			return nil, nil
		}
		schema, err := c.host.Schemas.Load(pkg.Request(sortedKeys(s.tokens)...))
		if err != nil {
			return nil, diag.List{warning(diag.Errorf(at, codeSchemaUnavailable, "%v", err)).
				Helpf("what uses %s is not checked, and cannot be planned, until its schema can be had", pkg.Name)}
		}
		return schema, nil
	})
	c.schemas[pkg] = s
	return s
}

// target is a resource type or a function, with the provider that serves it.
type target struct {
	def *definition
	// provider is nil for what is built in, and where none could be chosen.
	provider *provider
	// lent is set where `provider:` names a provider of another package. That is right only for a package's
	// component, which hands it to its children.
	lent *provider
	// typed loads the schema. guessed does without, for a stack in which the resource or lookup is switched off.
	typed, guessed func() *signature
}

// signature is what a schema says of one declaration, and what follows from that.
type signature struct {
	token           string
	inputs, outputs *shape.Type
	packaged        bool
	checked         bool
	// instance is the type of what one instance gives.
	instance *value.Type
	// unseen means that the schema was not asked for, so any text may be a secret.
	unseen   bool
	problems diag.List
	// patches are those that can reach it or its children.
	patches []*patch
	// own is the fingerprint of the declaration, and print adds the patches.
	own, print *fingerprint
}

func (k *unit) target(token, named spec.Name, describe func(*shape.Package, *signature)) *target {
	t := &target{def: k.def}
	c := k.catalog
	sign := func(unseen bool, load func() (*shape.Package, diag.List)) func() *signature {
		return sync.OnceValue(func() *signature {
			schema, _ := load()
			s := &signature{token: shape.FullToken(token.Text), unseen: unseen}
			describe(schema, s)
			s.instance = t.instanceType(s)
			if t.lent != nil && s.checked && !s.packaged {
				s.problems.Add(wrongProvider(named, t.lent, token))
			}
			if !unseen {
				c.hideLines(s.print)
			}
			return s
		})
	}
	t.guessed = sign(true, func() (*shape.Package, diag.List) { return nil, nil })
	t.typed = t.guessed

	switch parts := strings.Split(token.Text, ":"); {
	case token.Text == "": // package spec has reported it
	case len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") || strings.ContainsAny(token.Text, " \t\n*"):
		k.problems.Add(diag.Errorf(token.At, codeUnknownType, "`%s` is not a token", token.Text).
			Helpf("%s", tokenHelp(token.Text)))
	case parts[0] == "pulumi":
		k.problems.Add(diag.Errorf(token.At, codeUnknownType, "Pulumi's own types cannot be declared").
			Helpf("declare a provider under `providers`, and read another stack with a platc:stack lookup"))
	case parts[0] == builtinPackage:
		if named.Text != "" {
			k.problems.Add(diag.Errorf(named.At, codeBadProvider, "%s is built in and takes no provider", token.Text).Helpf("remove `provider`"))
		}
		t.typed = sign(false, func() (*shape.Package, diag.List) { return shape.Builtin(), nil })
		t.guessed = t.typed
	default:
		if t.provider, t.lent = k.chooseProvider(parts[0], token, named); t.provider != nil {
			t.provider.schema.tokens[token.Text] = true
			t.typed = sign(false, t.provider.schema.load)
		}
	}
	return t
}

func (t *target) signature(used bool) *signature {
	if used {
		return t.typed()
	}
	return t.guessed()
}

// checkSelection follows names through a type for as long as it lists its fields.
func (s *signature) checkSelection(t *shape.Type, names []string, at diag.Span, noun string) {
	for i, name := range names {
		field, ok := t.Field(name)
		if known := t.FieldNames(); !ok && len(known) > 0 {
			s.problems.Add(diag.Errorf(at, codeUnknownProperty, "%s has no %s `%s`", shape.ShortToken(s.token), noun, strings.Join(names[:i+1], ".")).
				Helpf("%s", suggestInExpression(name, known, "see the type's documentation")))
			return
		}
		if t = field; t != nil && noun == "output" {
			s.deprecate(at, "the output `"+strings.Join(names[:i+1], ".")+"`", t.Deprecated)
		}
	}
}
