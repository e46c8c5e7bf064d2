package addr

import (
	"regexp"
	"strings"
)

// What a component includes belongs to the component that was ordered, and has a path for its Name:
//
//	airflow.db/server           the resource server of the include db
//	airflow.db[eu]/pool/size    the same with forEach, and one level deeper
//	airflow.db/params.size      a param of the included component
//	airflow.db/                 the Whole of that component, with its own wait
//	airflow.db (include)        the Whole around that, with the wait that the include adds
//
// The key of an include has no brackets, so a path can be read in only one way.

var includeStep = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*(?:\[[^\[\]]*\])?/`)

// SplitPath cuts a name after its last include: db[eu]/pool/size gives db[eu]/pool/ and size.
func SplitPath(name string) (path, rest string) {
	rest = name
	for strings.Contains(rest, "/") {
		step := includeStep.FindString(rest)
		if step == "" {
			break
		}
		rest = rest[len(step):]
	}
	return name[:len(name)-len(rest)], rest
}

// splitKeyed is SplitPath for a name that may end in a key. That of a resource may hold anything, even `a]/`.
func splitKeyed(name string) (path, rest string) {
	path, rest = SplitPath(name)
	if head, _, opened := strings.Cut(rest, "["); strings.HasSuffix(rest, "]") && (!opened || !includeStep.MatchString(head+"/")) {
		// The key opens in the last step that seems to have one.
		path, _ = SplitPath(path[:max(0, strings.LastIndex(path, "["))])
	}
	return path, name[len(path):]
}

// Steps lists the includes of a path, the outermost first, each with its key if it has one.
func Steps(path string) (steps []string) {
	start, inKey := 0, false
	for i := range len(path) {
		switch c := path[i]; {
		case c == '[' || c == ']':
			inKey = c == '['
		case c == '/' && !inKey:
			steps, start = append(steps, path[start:i]), i+1
		}
	}
	return steps
}

var stepKey = regexp.MustCompile(`\[[^\[\]]*\]`)

// Outline writes an address of a plan with `[…]` for each key, so that it is the same for all instances.
// A package's child counts as the instance that has it.
func Outline(text string) string {
	component, name, dotted := strings.Cut(text, ".")
	if !dotted {
		return text
	}
	path, rest := splitKeyed(name)
	head, _, keyed := strings.Cut(rest, "[")
	switch path = stepKey.ReplaceAllString(path, "[…]"); {
	case strings.Contains(head, ":") && strings.HasSuffix(path, "]/"):
		return component + "." + strings.TrimSuffix(path, "/")
	case keyed:
		head += "[…]"
	}
	return component + "." + path + head
}

// Member is the name that the node has in its own file.
func (a Address) Member() string {
	_, name := SplitPath(a.Name)
	return name
}

// Home is the Whole of the component, ordered or included, whose file declares the node.
func (a Address) Home() Address {
	path, _ := SplitPath(a.Name)
	return Address{Component: a.Component, Name: path, Kind: Whole}
}

// IsIncluded reports whether an included component declares the node.
func (a Address) IsIncluded() bool { return a.Home().Name != "" }

// IsInclude tells the Whole of an include from that of the component in it.
func IsInclude(a Address) bool { return a.Kind == Whole && a != a.Home() }

// Wholes are those that stand around the node, the outermost first. That one is the ordered component's.
func (a Address) Wholes() []Address {
	wholes, length := []Address{{Component: a.Component, Kind: Whole}}, 0
	for _, step := range Steps(a.Name) {
		length += len(step) + 1
		wholes = append(wholes,
			Address{Component: a.Component, Name: a.Name[:length-1], Kind: Whole}, Address{Component: a.Component, Name: a.Name[:length], Kind: Whole})
	}
	return wholes
}

// Within reports whether the address is the owner, or lies in the Whole that the owner is.
// That of an include with forEach, named without a key, has all its instances.
func (a Address) Within(owner Address) bool {
	if owner.Kind != Whole || a.Component != owner.Component {
		return a == owner
	}
	rest, ok := strings.CutPrefix(a.Name, owner.Name)
	switch {
	case !ok || owner.Name == "" || strings.HasSuffix(owner.Name, "/"):
		return ok
	case rest == "":
		return a.Kind == Whole || a.Kind == Entry
	}
	return rest[0] == '/' || rest[0] == '['
}

// Moved is the address once the component around it, whose Whole is from, has become the one at to.
func (a Address) Moved(from, to Address) Address {
	a.Component, a.Name = to.Component, to.Name+strings.TrimPrefix(a.Name, from.Name)
	return a
}
