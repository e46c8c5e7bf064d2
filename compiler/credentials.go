package compiler

import (
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// A provider's credentials stand apart from the stack's graph and from every digest. They are needed by commands
// that run no program, such as destroy, so they read nothing that only a run can tell. And since a login can pick
// the account, they read nothing that an order sets.
var inCredentials = newSite("`credentials`", "user stage vars")

func (k *unit) credentials(written *spec.Node) *source {
	src := k.compile(written, inCredentials)
	if src == nil {
		return nil
	}
	var print printer
	print.source(src, secrecy{all: true})
	k.catalog.hideLines(print.done())
	const help = "a login can pick the account, so take it from env(), file() or a var that is not under `userVars`"
	for _, call := range src.Calls() {
		if call.Name == string(roleOrdered) {
			k.problems.Add(diag.Errorf(call.At, codeNotAllowed, "`credentials` cannot ask what is ordered").Helpf(help))
		}
	}
	for _, ref := range src.AllRefs() {
		if !slices.Contains(inCredentials.roots, ref.Path[0]) {
			k.problems.Add(outOfSight(ref, inCredentials))
		} else if ref.Path[0] == "vars" && k.catalog.ordersSet(ref.Path, map[string]bool{}) {
			k.problems.Add(diag.Errorf(ref.At, codeNotAllowed, "`credentials` cannot read a var that an order can change").Helpf(help))
		}
	}
	return src
}

// ordersSet reports whether an order has a say in the var at this path, or in any var if the path names none.
func (c *Catalog) ordersSet(path []string, seen map[string]bool) bool {
	meant := func(name string) bool { return len(path) == 1 || path[1] == name }
	if slices.ContainsFunc(texts(c.spec.UserVars), meant) {
		return true
	}
	definitions := slices.Clone(c.vars)
	for _, s := range c.stages {
		definitions = append(definitions, s.vars...)
	}
	definitions = slices.DeleteFunc(definitions, func(b *binding) bool { return !meant(b.Text) || seen[b.Text] || b.source == nil })
	for _, b := range definitions {
		seen[b.Text] = true
	}
	for _, b := range definitions {
		for _, call := range b.source.Calls() {
			if call.Name == string(roleOrdered) {
				return true
			}
		}
		for _, ref := range b.source.AllRefs() {
			if ref.Path[0] == "vars" && c.ordersSet(ref.Path, seen) {
				return true
			}
		}
	}
	return false
}

// evaluateCredentials uses an evaluation of its own, so that what it reads enters none of the stack's digests.
func (p *Program) evaluateCredentials(declared *provider) (value.Value, diag.List) {
	if declared.credentials == nil {
		return value.Null(), nil
	}
	if declared.faulty {
		return value.Unknown(), nil
	}
	s := p.Evaluate().scope(&node{owner: p.platform, at: declared.At, provider: declared})
	from := origin{written: declared.credentials.written(), at: declared.At, partial: true}
	settings := s.object(declared.credentials, "credentials").Rewritten(func(part value.Value) value.Value {
		return part.Marked(value.Marks{Secret: isScalar(part)}) // so that no error quotes one
	})
	settings = s.conform(declared.configType(), settings, from)
	return settings, s.problems
}

// Declaration is what the spec says of a provider now, whether or not the stack still uses it.
type Declaration struct {
	Package Package
	// Credentials gives the settings to lay over its config. It is nil for a provider without any.
	Credentials func() (value.Value, error)
}

// declaring is the entry of the catalog if it declares the provider, and else another version that does. An apply that
// changes the version can fail halfway, and the file of a version can be renamed.
func (c *Catalog) declaring(entry, name string) *definition {
	kind, _, _ := strings.Cut(entry, "@")
	for _, d := range append([]*definition{c.entry(entry)}, c.versionsOf(kind)...) {
		if d != nil && slices.ContainsFunc(d.providers, func(p *provider) bool { return p.Text == name }) {
			return d
		}
	}
	return nil
}

// Declaration finds that of a provider. For one of a component that is no longer ordered, kind is its name in the catalog,
// with the @V of the version that was applied.
func (p *Program) Declaration(provider addr.Address, kind string) (Declaration, bool) {
	definition := p.catalog.declaring(kind, provider.Member())
	if provider.Component == "" {
		definition = p.catalog.platform
	} else if n := p.nodes[provider]; n != nil {
		definition = n.owner.def
	}
	if definition == nil {
		return Declaration{}, false
	}
	for _, declared := range definition.providers {
		if declared.Text != provider.Member() {
			continue
		}
		found := Declaration{Package: declared.pkg}
		if declared.credentials != nil {
			found.Credentials = func() (value.Value, error) {
				settings, problems := p.evaluateCredentials(declared)
				if !problems.HasErrors() && !settings.Known() {
					problems.Add(diag.Errorf(declared.At, codeBadValue, "the `credentials` of %s have a mistake", provider).Helpf("`platc check` shows it"))
				}
				return settings, p.catalog.Conceal(problems).Err()
			}
		}
		return found, true
	}
	return Declaration{}, false
}
