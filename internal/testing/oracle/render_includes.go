package oracle

import (
	"fmt"
	"slices"
	"strings"
)

// A value goes from file to file by the shortest way: up through outputs, and down through params.

// reading is a field of a resource, as in value. That of done is empty, and only comes after its target.
type reading struct{ target, field string }

func flat(name string) string { return strings.NewReplacer(".", "_", "/", "_").Replace(name) }

func kindOf(owner string) string {
	return strings.TrimSuffix(strings.NewReplacer(".", "-", "/", "-").Replace(owner), "-")
}

// member is the name under which a file declares a resource or an include.
func member(name string) string { return strings.TrimSuffix(relative(homeOf(name), name), "/") }

// output is the name under which a component or an include gives a reading.
func (r reading) output(owner string) string { return flat(relative(owner, r.target)) + "_" + r.field }

func (r reading) param() string { return flat(r.target) + "_" + r.field }

// fromAfar is an expression for a reading whose target another file declares.
func (r *renderer) fromAfar(read reading) string {
	owners := Around(read.target)
	switch at := slices.Index(owners, r.owner); {
	case at >= 0:
		return "resources." + member(owners[at+1]) + "." + read.output(owners[at+1])
	case !isInclude(r.owner):
		return "components." + owners[0] + "." + read.output(owners[0])
	case !slices.Contains(r.params, read):
		r.params = append(r.params, read)
	}
	return "params." + read.param()
}

func (r *renderer) include(name string) {
	inner := r.file(name, r.files)
	r.line("  %s:\n    component: %s\n    params:", member(name), kindOf(name))
	for _, read := range inner.params {
		if read.field == "done" && homeOf(read.target) == r.owner {
			r.line(`      %s: "${%s}"`, read.param(), r.after(read.target))
		} else {
			r.line(`      %s: "${%s}"`, read.param(), r.value(read.target, read.field))
		}
	}
	if r.dependsOn("    ", name); WaitsOutside(name) {
		r.waits("    ", name, name)
	}
	r.moves(name)
}

// after is an empty text that comes after a target of this file. A file cannot read its own outputs, so an include
// that has nothing else in it carries the dependency.
func (r *renderer) after(target string) string {
	r.files["components/relay.yaml"] = "resources: {none: {type: platc:Random, when: false}}\noutputs: {done: {value: '', dependsOn: [none]}}\n"
	if !slices.Contains(r.relayed, target) {
		r.relayed = append(r.relayed, target)
	}
	return "resources.after_" + member(target) + ".done"
}

func (r *renderer) moves(name string) {
	var entries []string
	for _, old := range r.Arguments(name, takesIn, movedFrom) {
		entry := strings.TrimSuffix(relative(r.owner, old), "/")
		if member(name) == "map" {
			entry = fmt.Sprintf("%s: %[1]s", entry)
		}
		entries = append(entries, entry)
	}
	if text := strings.Join(entries, ", "); member(name) == "map" {
		r.line("    movedFrom: {%s}", text)
	} else if text != "" {
		r.line("    movedFrom: [%s]", text)
	}
}
