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
	return slices.ContainsFunc(c.spec.Components, func(d *spec.Component) bool {
		if d.Name.Text != kind {
			return false
		}
		declared := slices.ContainsFunc(d.Params, func(p *spec.Param) bool { return p.Name.Text == param })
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

// checkInclude compares what an include gives and reads with the definition that it gets in this stack.
func (s *scope) checkInclude(d *definition) {
	in, fields := s.node.include, &unit{}
	var misspelt, missing []string
	for _, field := range in.Params {
		switch i := slices.IndexFunc(d.params, func(p *param) bool { return p.Name.Text == field.Text }); {
		case i >= 0 && !d.params[i].Secret:
			fields.checkFields(d.params[i], field.Value, d.params[i].Schema)
		case i < 0 && !d.Broken:
			meant, _ := diag.Closest(field.Text, d.names[addr.Param])
			misspelt = append(misspelt, meant)
			s.report(d.unknownParam(field.Name))
		}
	}
	s.report(fields.problems...)
	for _, p := range d.params {
		if name := p.Name.Text; in.params[name] == nil && p.required() && !slices.Contains(misspelt, name) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 && !d.Broken {
		s.report(diag.Errorf(in.Name.At, codeMissingParam, "%s needs a value for %s", d.Name.Text, quoted(missing)).
			Helpf("give it in the include, as in `params: {%s: …}`", missing[0]))
	}
	if s.e.rehearsal {
		s.checkSelectedOutputs(d)
	} else {
		s.report(s.e.program.unmetRequires(d, s.e.program.placed[s.in.name].at)...)
	}
}
