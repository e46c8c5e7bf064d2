// Package addr names stacks and the things in them.
package addr

import (
	"cmp"
	"fmt"
	"strings"
)

// Stack is one stage of one user, written user1/prod.
type Stack struct{ User, Stage string }

func (s Stack) String() string { return s.User + "/" + s.Stage }

// InProduction goes by the name of the stage, which is all that platc knows of it.
func (s Stack) InProduction() bool { return strings.HasPrefix(s.Stage, "prod") }

// ParseStack reads the user1/prod form.
func ParseStack(text string) (Stack, error) {
	user, stage, _ := strings.Cut(text, "/")
	if user == "" || stage == "" || strings.Contains(stage, "/") {
		return Stack{}, fmt.Errorf("%q is not a stack: write USER/STAGE", text)
	}
	return Stack{User: user, Stage: stage}, nil
}

// Kind says what an Address names.
type Kind uint8

// The kinds of node in a stack's graph.
const (
	Resource Kind = iota
	Param
	Local
	Lookup
	Provider
	Output
	// Late stands for the update that brings a resource its late properties.
	Late
	// Entry is passed before any resource of a component starts.
	Entry
	// Whole stands for all the resources of a component. Its wait barrier sits here.
	Whole
	// Barrier stands between a resource that has a wait and its dependents.
	Barrier
)

// Address names a node of a stack's graph, or one instance of a resource.
// Component is the ordered name, and is empty for what platform.yaml declares. Name may be a path: see includes.go.
type Address struct {
	Component string
	Name      string
	Key       string
	Kind      Kind
	// Keyed tells an instance whose key is empty from a resource without forEach.
	Keyed bool
}

// Instance is the address of the resource's instance with this key.
func (a Address) Instance(key string) Address {
	a.Key, a.Keyed = key, true
	return a
}

// Node is the address without its key.
func (a Address) Node() Address {
	a.Key, a.Keyed = "", false
	return a
}

// As is the address of the same name with another kind.
func (a Address) As(kind Kind) Address {
	a.Kind = kind
	return a
}

var groups = map[Kind]string{Param: "params", Local: "locals", Lookup: "lookups", Provider: "providers", Output: "outputs"}

var suffixes = map[Kind]string{Late: " (late)", Entry: " (start)", Barrier: " (wait)", Whole: " (include)"}

// String gives vm.disks[data] for a resource and vm.params.size for a value.
func (a Address) String() string {
	text := a.Name
	if group := groups[a.Kind]; group != "" {
		path, name := SplitPath(a.Name)
		text = path + strings.TrimSuffix(group+"."+name, ".")
	}
	if text == "" {
		text = a.Component
	} else if a.Component != "" {
		text = a.Component + "." + text
	}
	if a.Keyed {
		text += "[" + a.Key + "]"
	}
	if a.Kind == Whole && a == a.Home() {
		return text
	}
	return text + suffixes[a.Kind]
}

// Parse reads what String writes. A bare name is a whole component.
func Parse(text string) (Address, error) {
	var a Address
	rest := text
	for kind, suffix := range suffixes {
		if cut, ok := strings.CutSuffix(text, suffix); ok {
			a.Kind, rest = kind, cut
		}
	}
	bad := fmt.Errorf("%q is not an address: write COMPONENT.NAME or COMPONENT.NAME[KEY]", text)
	isName := func(part string) bool { return part != "" && !strings.ContainsAny(part, "[] .") }
	component, rest, dotted := strings.Cut(rest, ".")
	path, rest := splitKeyed(rest)
	a.Component, a.Name = component, path+rest
	switch {
	case !isName(component) || dotted && a.Name == "":
		return Address{}, bad
	case rest == "":
		a.Kind = cmp.Or(a.Kind, Whole)
		return a, nil
	}
	if head, key, ok := strings.Cut(rest, "["); ok && strings.HasSuffix(key, "]") {
		if rest = head; a.Kind != Whole && a.Kind != Entry { // The key of an include is part of the path.
			a.Name, a.Key, a.Keyed = path+head, strings.TrimSuffix(key, "]"), true
		}
	}
	for kind, group := range groups {
		if name, ok := strings.CutPrefix(rest, group+"."); ok && isName(name) {
			a.Kind, a.Name = kind, path+name
			return a, nil
		}
	}
	if !isName(rest) {
		return Address{}, bad
	}
	return a, nil
}

// Compare orders addresses by component, kind, name and key.
func Compare(a, b Address) int {
	if c := cmp.Or(cmp.Compare(a.Component, b.Component), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)); c != 0 {
		return c
	}
	if a.Keyed != b.Keyed {
		if a.Keyed {
			return 1
		}
		return -1
	}
	return cmp.Compare(a.Key, b.Key)
}
