package compiler

import (
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

// include is a compiled declaration. It names a kind, and each stack finds its definition: see flatten.go.
type include struct {
	*spec.Include
	repetition
	params    map[string]*binding
	dependsOn []dependency
	wait      *wait
	// patches end with one that stands for its `protect`.
	patches []*patch
	moves   []*binding // each under the name of what moves, or none
}

func (k *unit) include(written *spec.Include) *include {
	c, kind := k.catalog, written.Component
	if c.definitions[kind.Text] == nil && kind.Text != "" && !c.spec.Broken {
		k.problems.Add(c.unknownComponent(kind.Text, kind.At))
	}
	inInstance := inComponent.within(written.ForEach)
	in := &include{
		Include: written, repetition: k.repetition(written.When, written.ForEach, written.Key, inComponent), params: map[string]*binding{},
		dependsOn: k.dependencies(written.DependsOn), wait: k.wait(written.Wait, inInstance), patches: k.patches(written.Patches, inInstance, false),
	}
	if written.Protect != nil {
		protect := optionSources{alsoProtect: k.compile(written.Protect, inInstance)}
		in.patches = append(in.patches, &patch{Patch: &spec.Patch{At: written.Protect.At}, options: protect})
	}
	var secrets printer
	for _, field := range written.Params {
		in.params[field.Text] = k.bind(field, inInstance, secrecy{all: c.mayBeSecret(kind.Text, field.Text)})
		secrets.add(in.params[field.Text].print)
	}
	in.printLists(&secrets)
	c.hideLines(secrets.done())
	for _, field := range written.MovedFrom {
		in.moves = append(in.moves, k.bind(field, inInstance, secrecy{}))
	}
	return in
}

// mayBeSecret also holds for a param that the kind lacks, which may be a secret under a wrong name.
func (c *Catalog) mayBeSecret(kind, param string) bool {
	versions := c.versionsOf(kind)
	declared := slices.ContainsFunc(versions, func(d *definition) bool { return d.declares(addr.Param, param) })
	return slices.ContainsFunc(versions, func(d *definition) bool {
		return slices.ContainsFunc(d.Params, func(p *spec.Param) bool { return p.Secret && (p.Name.Text == param || !declared) })
	})
}

// fingerprint is for the digest of the definition that has the include. It cannot know what the
// included component makes a secret of, so it leaves out all the text that is passed on.
func (in *include) fingerprint() *fingerprint {
	unsure := secrecy{unsure: true}
	var p printer
	p.text(in.Component.Text)
	p.sources(in.when, in.key)
	p.dependencies(in.dependsOn)
	in.wait.print(&p)
	for _, name := range sortedKeys(in.params) {
		p.text(name)
		p.source(in.params[name].source, unsure)
	}
	for _, patch := range in.patches {
		patch.print(&p, unsure, false)
	}
	in.printLists(&p)
	return p.done()
}

// mismatches compares what an include gives with one definition of its component.
func (in *include) mismatches(d *definition) diag.List {
	k := &unit{}
	if len(d.Orders) > 0 {
		k.problems.Add(diag.Errorf(in.Component.At, codeNotAllowed, "%s is a bundle, which cannot be included", d.title()).
			Notef(d.Orders[0].Name.At, "it has `orders`").Helpf("list it under `orders`, or include the components that it orders"))
	}
	var misspelt, missing []string
	for _, field := range in.Params {
		switch p := d.param(field.Text); {
		case p != nil && !p.Secret:
			k.checkFields(p, field.Value, p.Schema)
		case p == nil && !d.Broken:
			meant, _ := diag.Closest(field.Text, d.names[addr.Param])
			misspelt = append(misspelt, meant)
			k.problems.Add(d.unknownParam(field.Name))
		}
	}
	for _, p := range d.params {
		if name := p.Name.Text; in.params[name] == nil && p.required() && !slices.Contains(misspelt, name) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 && !d.Broken {
		k.problems.Add(diag.Errorf(in.Name.At, codeMissingParam, "%s needs a value for %s", d.title(), quoted(missing)).
			Helpf("give it in the include, as in `params: {%s: …}`", missing[0]))
	}
	return k.problems
}
