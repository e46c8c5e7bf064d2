package oracle

import (
	"fmt"
	"slices"
	"strings"
)

// Script is what every command, probe and lookup runs. It appends to the file log, fails once where
// the file fail names its step, and takes a varying time so that a missing order shows.
const Script = `note() { echo "$1|$OP|$ADDRESS|$OBJECT|$GENERATION|$VERSION|$STATE|$READS|$TRIGGERS|$LATE" >>log; }
read -r ROUND <round
case $OP in
update | delete) OBJECT=${PLATC_STDOUT%/*} ;;
*) OBJECT=$ROUND-$$ ;;
esac
note start
sleep 0.0$(($$ % 4))
if read -r FAIL <fail && [ "$FAIL" = "$OP $ADDRESS" ]; then
	note fail
	: >fail
	echo "injected failure" >&2
	exit 1
fi
note end
case $OP in create | update) echo "$OBJECT/$VERSION" ;; esac
`

func run(op Op) string { return fmt.Sprintf("'OP=%s; . ./step.sh'", op) }

// Files renders the platform, whose one stack is u/dev. Its commands run step.sh, which is to hold Script.
func (p Platform) Files() map[string]string {
	files := map[string]string{"platform.yaml": "stages: [dev]\n"}
	components := slices.DeleteFunc(p.Names(), func(name string) bool { return homeOf(name) != "" })
	files["users/u.yaml"] = "components: [" + strings.Join(components, ", ") + "]\n"
	for _, component := range components {
		p.file(component, files)
	}
	return files
}

// file renders a component, or the one that an include stands for.
func (p Platform) file(owner string, files map[string]string) *renderer {
	r := &renderer{Platform: p, owner: owner, files: files}
	if !isInclude(owner) {
		r.dependsOn("", owner)
	}
	if !WaitsOutside(owner) {
		r.waits("", owner, owner)
	}
	r.section("resources", r.resource)
	for _, target := range r.relayed {
		r.line("  after_%s: {component: relay, dependsOn: [%[1]s]}", member(target))
	}
	r.section("lookups", r.lookup)
	r.section("outputs", r.outputs)
	r.line("params:")
	for _, read := range r.params {
		r.line("  %s: {}", read.param())
	}
	files["components/"+kindOf(owner)+".yaml"] = r.text.String()
	return r
}

type renderer struct {
	Platform
	owner string
	// params are what an included component needs from outside.
	params []reading
	// relayed are the targets that need an include to hand a dependency down.
	relayed []string
	files   map[string]string
	text    strings.Builder
}

func (r *renderer) line(format string, args ...any) { fmt.Fprintf(&r.text, format+"\n", args...) }

func (r *renderer) section(name string, entry func(name string)) {
	start := r.text.Len()
	r.line("%s:", name)
	for _, other := range r.Names() {
		if other != r.owner && within(other, r.owner) {
			entry(other)
		}
	}
	if r.text.Len() == start+len(name)+2 {
		r.line("  {}")
	}
}

func (r *renderer) dependsOn(indent, name string) {
	var targets []string
	for _, target := range r.Arguments(name, DependsOn) {
		if homeOf(target) == "" {
			targets = append(targets, "components."+target)
		} else if homeOf(target) == r.owner {
			targets = append(targets, member(target))
		}
	}
	if len(targets) > 0 {
		r.line("%sdependsOn: [%s]", indent, strings.Join(targets, ", "))
	}
}

func (r *renderer) waits(indent, name, address string) {
	if len(r.Arguments(name, waitKinds...)) > 0 {
		r.line("%swait:", indent)
	}
	for _, moment := range waitKinds {
		if r.Has(name, moment) {
			r.line("%s  %s: {until: %s, environment: {ADDRESS: %q}}", indent, moment, run(Op(moment)), address)
		}
	}
}

// value is an expression for a field of all the instances of a resource, or with saw for the lookup on it.
func (r *renderer) value(resource, field string) string {
	self := "resources." + member(resource)
	switch {
	case homeOf(resource) != r.owner:
		return r.fromAfar(reading{resource, field})
	case field == "saw":
		return "lookups.saw_" + member(resource) + ".stdout"
	case r.Has(resource, Off):
		return fmt.Sprintf("(%s == null ? '' : 'on')", self)
	case r.Has(resource, Each):
		return fmt.Sprintf("%s.map(k, %[1]s[k].%s + ',').join('')", self, field)
	default:
		return fmt.Sprintf("%s.%s + ','", self, field)
	}
}

func (r *renderer) values(resource string, output, id Kind) (text string) {
	for _, trait := range r.Platform[resource] {
		switch trait.Kind {
		case output:
			text += "${" + r.value(trait.Argument, "stdout") + "}"
		case id:
			text += "${" + r.value(trait.Argument, "id") + "}"
		default:
		}
	}
	return text
}

func (r *renderer) resource(name string) {
	if homeOf(name) != r.owner {
		return
	}
	if isInclude(name) {
		r.include(name)
		return
	}
	address := append(r.Arguments(name, knownAs), name)[0]
	r.line("  %s:\n    type: platc:Command", member(name))
	if r.Has(name, Each) {
		address += "[${each.k}]"
		var keys []string
		for _, key := range r.Arguments(name, Key) {
			keys = append(keys, "'"+key+"'")
		}
		r.line("    forEach: {k: [%s]}", strings.Join(keys, ", "))
	}
	r.condition(name)
	r.dependsOn("    ", name)
	r.waits("    ", name, address)
	r.moves(name)
	for _, key := range []struct {
		kind Kind
		text string
	}{{Serial, "serial: true"}, {DeleteEarly, "deleteEarly: true"}, {CreateFirst, "deleteBeforeReplace: false"}, {Late, "late: [environment.LATE]"}} {
		if r.Has(name, key.kind) {
			r.line("    %s", key.text)
		}
	}
	r.during(name)
	r.properties(name, address)
}

func (r *renderer) condition(name string) {
	var sizes []string
	for _, target := range r.Arguments(name, When) {
		sizes = append(sizes, "size("+r.value(target, "id")+")")
	}
	comparison := ">="
	if r.Has(name, Off) {
		comparison = "<"
	}
	if len(sizes) > 0 || r.Has(name, Off) {
		r.line(`    when: "${%s %s 0}"`, strings.Join(append(sizes, "0"), " + "), comparison)
	}
}

func (r *renderer) during(name string) {
	if len(r.Arguments(name, duringKinds...)) > 0 {
		r.line("    during:")
	}
	for _, trait := range r.Platform[name] {
		if step, ok := strings.CutPrefix(string(trait.Kind), "during"); ok {
			r.line("      - {%s: [%s], set: {environment.STATE: %s}}", strings.ToLower(step), relative(r.owner, trait.Argument), Held)
		}
	}
}

func (r *renderer) properties(name, address string) {
	reads, triggers := r.values(name, Reads, ReadsID), r.values(name, BoundTo, BoundToID)
	for _, trait := range r.Platform[name] {
		if trait.Kind == LooksUp {
			reads += "${" + r.value(trait.Argument, "saw") + "}"
		} else if trait.Kind == DependsOn && homeOf(trait.Argument) != "" && homeOf(trait.Argument) != r.owner {
			reads += "${" + r.value(trait.Argument, "done") + "}"
		}
	}
	own := r.Inputs(name, func(string, Kind) string { return "" })
	r.line("    properties:\n      create: %s\n      update: %s\n      delete: %s", run(Create), run(Update), run(Delete))
	r.line("      triggers: [%q, %q]", own.Generation, triggers)
	r.line("      environment:\n        ADDRESS: %q\n        GENERATION: %q\n        VERSION: %q", address, own.Generation, own.Version)
	r.line("        STATE: %s\n        READS: %q\n        TRIGGERS: %q", Running, reads, triggers)
	if r.Has(name, Late) {
		r.line("        LATE: %q", r.values(name, Late, ""))
	}
}

func (p Platform) named(resource string, kinds ...Kind) bool {
	return slices.ContainsFunc(p.Names(), func(name string) bool { return slices.Contains(p.Arguments(name, kinds...), resource) })
}

func (r *renderer) lookup(resource string) {
	if homeOf(resource) == r.owner && r.named(resource, LooksUp) {
		r.line("  saw_%s: {function: 'platc:command', dependsOn: [%[1]s], arguments: {run: 'ADDRESS=%s; OP=%s; . ./step.sh'}}", member(resource), resource, Lookup)
	}
}

// output is one that a resource gets if any trait of these kinds names it.
type output struct {
	field   string
	readers []Kind
}

var outputs = []output{{"stdout", []Kind{Reads, BoundTo, Late}}, {"id", []Kind{ReadsID, BoundToID, When}}, {"done", []Kind{DependsOn}}}

func (r *renderer) outputs(name string) {
	give := func(field string, wanted bool) {
		if read := (reading{name, field}); wanted && field == "done" && homeOf(name) == r.owner {
			r.line(`  %s: {value: "", dependsOn: [%s]}`, read.output(r.owner), member(name))
		} else if wanted {
			r.line(`  %s: "${%s}"`, read.output(r.owner), r.value(name, field))
		}
	}
	for _, o := range outputs {
		give(o.field, r.named(name, o.readers...))
	}
	give("saw", r.named(name, LooksUp) && isInclude(r.owner))
}
