package compiler

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

// resource is a compiled declaration.
type resource struct {
	*spec.Resource
	*target
	properties *source
	// early is properties without the late ones.
	early *source
	late  []setting

	repetition
	adopt, serial, deleteEarly *source

	dependsOn []dependency
	wait      *wait
	during    []during
	movedFrom []move
	// movedFromEach are the entries of movedFrom that each instance evaluates, and unmatchable those that are no address.
	movedFromEach []*source
	unmatchable   []string
	options       optionSources
	// patches are all that could apply, in their order.
	patches []*patch
}

var commandScripts = []string{"create", "read", "update", "delete"}

func (k *unit) resource(written *spec.Resource) *resource {
	r := &resource{Resource: written}
	inInstance := inComponent.within(written.ForEach)
	var scripts []string
	if shape.SameToken(written.Type.Text, shape.CommandToken) {
		scripts = commandScripts
	}

	r.target = k.target(written.Type, written.Provider, r.describe)
	r.properties = k.withScripts(written.Properties, inInstance, scripts)
	k.splitLate(r)
	r.repetition = k.repetition(written.When, written.ForEach, written.Key, inComponent)
	r.adopt = k.compile(written.Adopt, inInstance)
	r.serial, r.deleteEarly = k.compile(written.Serial, inComponent), k.compile(written.DeleteEarly, inComponent)
	r.dependsOn = k.dependencies(written.DependsOn)
	for _, rule := range written.During {
		k.checkDuring(r, rule)
		r.during = append(r.during, during{During: rule, set: k.settings(rule.Set, inInstance, scripts)})
	}
	k.moves(r, inInstance)
	r.options = optionSources{
		protect: k.compile(written.Protect, inInstance), retainOnDelete: k.compile(written.RetainOnDelete, inInstance),
		deleteBeforeReplace: k.compile(written.DeleteBeforeReplace, inInstance), timeouts: k.timeouts(written.Timeouts, inInstance),
		ignoreChanges: written.IgnoreChanges, replaceOnChanges: written.ReplaceOnChanges, secretOutputs: written.SecretOutputs,
	}
	r.patches = slices.Concat(k.patches(written.Patches, inInstance, false), k.def.patches, k.catalog.platform.patches)
	inInstance.waiting = written.Name.Text
	r.wait = k.wait(written.Wait, inInstance)
	return r
}

// splitLate takes the late properties out of the rest, so that they make no edge into the resource.
func (k *unit) splitLate(r *resource) {
	r.early = r.properties
	names := slices.SortedFunc(slices.Values(r.Late), func(a, b spec.Name) int { return strings.Compare(a.Text, b.Text) })
	for _, name := range names {
		path, err := value.ParsePath(name.Text)
		if err != nil || slices.ContainsFunc(r.late, func(outer setting) bool { return hasPrefix(path, outer.path) }) {
			continue
		}
		written := cmp.Or(r.Properties, &spec.Node{Kind: spec.Map})
		part, _, found := locate(written, path)
		switch {
		case path[len(path)-1].IsIndex:
			k.problems.Add(diag.Errorf(name.At, codeBadValue, "one item of a list cannot be late").Helpf("make the whole list late"))
		case found:
			r.late = append(r.late, setting{at: name.At, path: path, source: r.properties.part(path, part)})
			r.early = &source{Template: r.early.Without(path), node: written, broken: r.early.broken, home: k.def}
		case !k.def.Broken:
			var keys []string
			for _, field := range part.Fields {
				keys = append(keys, field.Text)
			}
			k.problems.Add(diag.Errorf(name.At, codeUnknownProperty, "`%s` is not written under `properties`", name.Text).
				Helpf("%s", suggest(path[len(path)-1].Key, keys, "write it out there, and not inside an expression")))
		}
	}
}

// describe finds what the schema says of the resource's type.
func (r *resource) describe(schema *shape.Package, s *signature) {
	if found, ok := schema.Resource(r.Type.Text); ok {
		s.token, s.packaged, s.inputs, s.outputs, s.checked = found.Token, found.Packaged, found.Inputs, found.Outputs, true
		s.deprecate(r.Type.At, r.Type.Text, found.Deprecated)
		r.checkPaths(s)
	} else if schema != nil {
		s.problems.Add(unknownToken(r.Type, "resource type", schema.ResourceTokens()))
	}
	s.own = r.fingerprint(secrecy{of: s.inputs, unsure: s.unseen})
	s.setPatches(r.patches)
}

// setPatches keeps those that can reach the resource or its children.
func (s *signature) setPatches(patches []*patch) {
	s.patches = nil
	for _, p := range patches {
		if s.packaged || p.matchesType(s.token) {
			s.patches = append(s.patches, p)
		}
	}
	var all printer
	all.add(s.own)
	for _, p := range s.patches {
		p.print(&all, secrecy{of: s.inputs, unsure: s.unseen}, s.packaged)
	}
	s.print = all.done()
}

func (r *resource) checkPaths(s *signature) {
	for _, ref := range r.def.selections[member{addr.Resource, r.Name.Text}] {
		if selected := r.selected(ref); len(selected) > 0 && selected[0] != "urn" && (selected[0] != "id" || s.packaged) {
			s.checkSelection(s.outputs, selected, ref.At, "output")
		}
	}
	for _, name := range r.SecretOutputs {
		s.checkSelection(s.outputs, []string{name.Text}, name.At, "output")
	}
	if s.packaged {
		r.checkPackaged(s)
		return
	}
	for i, name := range slices.Concat(r.IgnoreChanges, r.ReplaceOnChanges) {
		path, err := value.ParsePath(name.Text)
		ignoresDrift := err == nil && s.token == shape.CommandToken && path[0].Key == "json" && i < len(r.IgnoreChanges)
		if err == nil && path[0].Key != "*" && !ignoresDrift {
			s.checkSelection(s.inputs, []string{path[0].Key}, name.At, "property")
		}
	}
}

// checkPackaged refuses the keys that need one object which can be read and updated,
// and warns of those that do not reach the children.
func (r *resource) checkPackaged(s *signature) {
	refuse := func(key string, at diag.Span) {
		s.problems.Add(diag.Errorf(at, codePackagedOption, "%s is a package's component, so it cannot have `%s`", r.Type.Text, key).
			Helpf("it stands for several objects; put `%s` on a plain resource", key))
	}
	if r.Adopt != nil {
		refuse("adopt", r.Adopt.At)
	}
	if len(r.Late) > 0 {
		refuse("late", r.Late[0].At)
	}
	if len(r.During) > 0 {
		refuse("during", r.During[0].At)
	}
	warn := func(key string, paths []spec.Name) {
		if len(paths) > 0 {
			s.problems.Add(warning(diag.Errorf(paths[0].At, codePackagedOption, "%s is a package's component, so `%s` does nothing here", r.Type.Text, key)).
				Helpf("give it to the children that need it, as in `patches: [{match: {type: …}, %s: […]}]`", key))
		}
	}
	warn("ignoreChanges", r.IgnoreChanges)
	warn("replaceOnChanges", r.ReplaceOnChanges)
}

func (r *resource) fingerprint(rule secrecy) *fingerprint {
	var p printer
	p.text(shape.ShortToken(r.Type.Text), r.Provider.Text)
	p.source(r.properties, rule)
	p.sources(r.when, r.key, r.adopt, r.serial, r.deleteEarly)
	p.dependencies(r.dependsOn)
	p.names(r.Late, r.MovedFrom)
	p.sources(r.movedFromEach...)
	r.options.print(&p)
	r.wait.print(&p)
	for _, d := range r.during {
		p.names(d.Create, d.Update, d.Delete)
		p.settings(d.set, rule)
	}
	r.printLists(&p)
	return p.done()
}
