package compiler

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

// site says what the expressions in one sort of place can see.
type site struct {
	what  string
	roots []string
	// each are the names of the forEach.
	each      []string
	untrusted bool
	// waiting is the resource that a wait belongs to.
	waiting string
}

func newSite(what, roots string) site { return site{what: what, roots: strings.Fields(roots)} }

// within is the site of one instance of a forEach.
func (s site) within(lists []spec.Field) site {
	for _, list := range lists {
		s.each = append(slices.Clip(s.each), list.Text)
	}
	return s
}

func (s site) distrusted() site {
	s.untrusted = true
	return s
}

var (
	inComponent = newSite("a component", "user stage self vars params locals lookups resources components")
	inProvider  = newSite("the platform's providers and lookups", "user stage vars lookups components")
	inPatch     = newSite("a patch on the platform", "user stage vars components")
	inVar       = newSite("a var", "user stage vars")
	inUserVar   = inVar.distrusted()
	inOrder     = newSite("an order", "user stage vars components").distrusted()
)

// groups are the names under which a component finds its own nodes.
var groups = map[string]addr.Kind{"params": addr.Param, "locals": addr.Local, "lookups": addr.Lookup, "resources": addr.Resource}

// checkNames looks at every branch, taken or not: a name that no stack can have is always a mistake.
func (k *unit) checkNames() {
	tested := map[string]bool{}
	for _, u := range k.uses {
		if u.source.sealed {
			continue
		}
		for _, call := range u.source.Calls() {
			k.checkCall(call, u.site)
			tested[call.Arg] = tested[call.Arg] || call.Name == "ordered"
		}
	}
	for _, u := range k.uses {
		for _, ref := range u.source.AllRefs() {
			k.def.readsSelf = k.def.readsSelf || ref.Path[0] == "self"
			switch {
			case ref.Path[0] == "each" && k.def.Broken && !u.site.untrusted: // its forEach may be the mistake
			case !slices.Contains(u.site.roots, ref.Path[0]) && (ref.Path[0] != "each" || u.site.each == nil):
				k.problems.Add(outOfSight(ref, u.site))
			case len(ref.Path) == 1:
			case ref.Path[0] == "components":
				k.checkOutput(ref, u.site, tested[ref.Path[1]])
			default:
				k.checkMember(ref, u.site)
			}
		}
	}
}

func outOfSight(ref expr.Ref, where site) diag.Diagnostic {
	if ref.Path[0] == "each" && !where.untrusted {
		return diag.Errorf(ref.At, codeUnknownName, "there is no `each` here").
			Helpf("`each` is the current item of a resource's `forEach`, and only what differs between instances can read it")
	}
	d := diag.Errorf(ref.At, codeNotAllowed, "`%s` cannot be read in %s", ref.Path[0], where.what)
	switch each := map[string]subject{"change": eachChange, "resource": eachResource, "orders": eachStack}[ref.Path[0]]; {
	case each == eachResource && slices.Contains(where.roots, "resources"):
		return diag.Errorf(ref.At, codeUnknownName, "there is no name resource here").Helpf("did you mean resources?")
	case each != "" && slices.ContainsFunc(where.roots, isJudged):
		return d.Helpf("give the policy `each: %s`; as it is, it sees %s", each, strings.Join(where.roots, ", "))
	}
	return d.Helpf("here an expression sees %s", strings.Join(where.roots, ", "))
}

func (k *unit) checkCall(call expr.Call, where site) {
	switch {
	case call.Name == string(roleGroup):
		if c := k.catalog; call.Literal && c.group(call.Arg) == nil && !c.spec.Broken {
			k.problems.Add(c.unknownGroup(call.Arg, call.At))
		}
	case call.Name == "sealed":
		k.problems.Add(misplacedSeal(call.At))
	case call.Name != "ordered" && where.untrusted:
		k.problems.Add(untrustedCall(call.At, call.Name))
	case !call.Literal:
	case call.Name == "ordered":
		k.checkComponent(call.Arg, call.At, true)
	case roleOf(call) == roleFile || call.Name == "asset" || call.Name == "archive":
		if _, ok := confine(call.Arg); !ok {
			k.problems.Add(escapingFile(call.At, call.Name))
		}
	}
}

func untrustedCall(at diag.Span, name string) diag.Diagnostic {
	help := "write the value itself, or have platform.yaml offer it as a var"
	if name != string(roleEnv) && name != string(roleFile) {
		help = "give the component text or a name, and let it call " + name + "()"
	}
	return diag.Errorf(at, codeNotAllowed, "an order file cannot call %s()", name).Helpf("%s", help)
}

// confine gives a path's clean form, if it stays in the platform's folder on every system.
func confine(name string) (string, bool) {
	name = path.Clean(name)
	return name, fs.ValidPath(name) && !strings.ContainsAny(name, `\:`)
}

func escapingFile(at diag.Span, function string) diag.Diagnostic {
	return diag.Errorf(at, codeNotAllowed, "%s() reads only under the platform's folder", function).
		Helpf("give a path from that folder, with forward slashes, as in files/policy.json")
}

// checkComponent reports a name that neither the catalog nor any order has. Where the name is only tested for and
// is no typo, that is a warning: the last user to drop a second instance must not break every other stack.
func (k *unit) checkComponent(name string, at diag.Span, onlyTested bool) {
	c := k.catalog
	if c.definitions[name] != nil || c.orderedNames[name] || c.spec.Broken {
		return
	}
	d := c.unknownComponent(name, at)
	if _, typo := diag.Closest(name, sortedKeys(c.definitions)); onlyTested && !typo {
		d = warning(d)
	}
	k.problems.Add(d)
}

func (c *Catalog) unknownComponent(name string, at diag.Span) diag.Diagnostic {
	return diag.Errorf(at, codeUnknownComponent, "there is no component `%s`", name).
		Helpf("%s", suggest(name, sortedKeys(c.definitions), "add it to components/"))
}

func (k *unit) checkOutput(ref expr.Ref, where site, tested bool) {
	optional := ref.Optional == 1 || ref.Optional == 2
	d := k.catalog.definitions[ref.Path[1]]
	if d == nil && !tested {
		k.checkComponent(ref.Path[1], ref.At, optional)
	}
	if d == nil || len(ref.Path) < 3 {
		return
	}
	var problems diag.List
	for _, version := range d.versions {
		switch name := ref.Path[2]; {
		case version.isPrivate(name) && where.untrusted:
			problems.Add(privateOutput(ref.At, ref.Path))
		case !version.declares(addr.Output, name) && ref.Optional != 2 && !version.mayLack(addr.Output):
			problems.Add(version.unknownOutput(ref.At, ref.Path, where.untrusted))
		default:
			return // Each stack is checked against the version that it gets.
		}
	}
	k.problems.Add(problems[0])
}

func privateOutput(at diag.Span, path []string) diag.Diagnostic {
	return diag.Errorf(at, codeNotAllowed, "the output `%s` of %s is not public", path[2], path[1]).
		Helpf("an order reads only outputs that their component marks `public: true`")
}

func (d *definition) unknownOutput(at diag.Span, path []string, untrusted bool) diag.Diagnostic {
	help := suggestInExpression(path[2], d.visibleOutputs(untrusted), "add it under `outputs` there")
	if d.declares(addr.Resource, path[2]) || path[2] == "resources" {
		help = "a component's resources are private: give it an output, and read that"
	}
	return diag.Errorf(at, codeUnknownName, "%s has no output `%s`", path[1], path[2]).Helpf("%s", help)
}

func (k *unit) checkMember(ref expr.Ref, where site) {
	root, name := ref.Path[0], ref.Path[1]
	among := func(names ...string) {
		if !slices.Contains(names, name) {
			k.problems.Add(diag.Errorf(ref.At, codeUnknownName, "`%s` has no `%s`", root, name).Helpf("%s", suggestInExpression(name, names, "remove it")))
		}
	}
	switch kind, isGroup := groups[root]; {
	case root == "self":
		among("name")
	case root == "each":
		among(where.each...)
	case root == "change":
		among(changeFields...)
	case root == "resource":
		among(resourceFields...)
	case root == "vars":
		if c := k.catalog; !c.varNames[name] && ref.Optional != 1 && !c.spec.Broken {
			k.problems.Add(diag.Errorf(ref.At, codeUnknownName, "there is no var `%s`", name).
				Helpf("%s", suggestInExpression(name, sortedKeys(c.varNames), "add it under `vars` in platform.yaml")))
		}
	case !isGroup:
	case kind == addr.Resource && name == where.waiting:
		k.problems.Add(diag.Errorf(ref.At, codeCycle, "the wait of `%s` cannot read `%[1]s` itself", name).
			Helpf("use the values that it is made from, or put the wait on the component or on a resource that depends on it"))
	case k.checkOwn(root, name, ref.At) && len(ref.Path) > 2:
		key := member{kind, name}
		k.def.selections[key] = append(k.def.selections[key], ref)
	}
}

// checkOwn reports whether the file declares the name in that group.
func (k *unit) checkOwn(group, name string, at diag.Span) bool {
	d, kind := k.def, groups[group]
	if d.declares(kind, name) {
		return true
	}
	if d.mayLack(kind) {
		return false
	}
	help := suggestInExpression(name, d.names[kind], "add it under `"+group+"`")
	for _, other := range sortedKeys(groups) {
		if d.declares(groups[other], name) {
			help = "did you mean `" + other + "." + name + "`?"
		}
	}
	if kind == addr.Lookup && k.catalog.platform.declares(kind, name) {
		help = "the platform's lookups are for its providers only: declare one in this component"
	}
	k.problems.Add(diag.Errorf(at, codeUnknownName, "there is no %s `%s` here", strings.TrimSuffix(group, "s"), name).Helpf("%s", help))
	return false
}
