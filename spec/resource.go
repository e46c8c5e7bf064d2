package spec

import (
	"slices"
	"strconv"
	"strings"

	"github.com/platc/platc/internal/model/diag"
)

func (r *reader) resource(f Field) *Resource {
	o := r.object(f, "a resource")
	o.hint = "if it is a property, indent it under `properties`; "
	if o.has("component") {
		o.hint = "to include a component, leave out `type`; " + o.hint
	}
	o.require("type: platc:Command", "type")
	o.onlyWith("forEach", "key")
	defer o.close()
	resource := &Resource{
		Name:                f.Name,
		Type:                r.literal(o.take("type")),
		Properties:          r.data(o.take("properties")),
		Provider:            r.literal(o.take("provider")),
		When:                r.condition(o.take("when")),
		ForEach:             r.forEach(o.take("forEach")),
		Key:                 r.template(o.take("key")),
		Serial:              r.serial(o.take("serial")),
		DependsOn:           r.literals(o.take("dependsOn")),
		Wait:                r.wait(o.take("wait")),
		DeleteEarly:         r.condition(o.take("deleteEarly")),
		During:              each(items(o.take("during")), r.during),
		Late:                r.paths(o.take("late")),
		Adopt:               r.template(o.take("adopt")),
		Protect:             r.condition(o.take("protect")),
		RetainOnDelete:      r.condition(o.take("retainOnDelete")),
		DeleteBeforeReplace: r.condition(o.take("deleteBeforeReplace")),
		IgnoreChanges:       r.paths(o.take("ignoreChanges")),
		ReplaceOnChanges:    r.paths(o.take("replaceOnChanges")),
		SecretOutputs:       r.secretOutputs(o.take("secretOutputs")),
		Timeouts:            r.timeouts(o.take("timeouts")),
		Patches:             r.patches(o.take("patches")),
	}
	for _, item := range items(o.take("movedFrom")) {
		if item.Value.Kind == Scalar && item.Value.hasExpression() {
			resource.MovedFromEach = append(resource.MovedFromEach, item.Value)
		} else if name := r.literal(item); name.Text != "" {
			resource.MovedFrom = append(resource.MovedFrom, name)
		}
	}
	return resource
}

// serial is a condition, or the word rolling.
func (r *reader) serial(f Field) *Node {
	const want, example = "true, false or rolling", "write true, false, rolling or an expression in `${…}`"
	n := r.scalar(f, want, example)
	if n == nil || n.hasExpression() || n.Value.Text() == "rolling" {
		return n
	}
	if _, ok := parseBool(n.Value.Text()); !ok {
		r.wrong(f, want, example)
		return nil
	}
	return r.condition(f)
}

func (r *reader) forEach(f Field) []Field {
	if f.Value == nil {
		return nil
	}
	if len(f.Value.Fields) == 0 {
		r.wrong(f, "a map that names at least one list", "name the list, as in `forEach: {zone: \"${params.zones}\"}`, and read its item as ${each.zone}")
		return nil
	}
	lists := r.named(f, "forEach")
	for _, list := range lists {
		if list.Value.Kind == Scalar && !list.Value.hasExpression() {
			r.wrong(list, "a list or a map", "write a list such as [a, b], or an expression in `${…}` that gives one")
		}
	}
	return lists
}

// secretOutputs refuses paths and patterns, which the engine would take for names that no output has.
func (r *reader) secretOutputs(f Field) []Name {
	return slices.DeleteFunc(r.literals(f), func(name Name) bool {
		refused := strings.ContainsAny(name.Text, ".[*")
		if refused {
			r.report(diag.Errorf(name.At, codeBadValue, "%s is not the name of an output", quote(name.Text)).
				Helpf("an output is secret as a whole: name each one, without a path or a pattern"))
		}
		return refused
	})
}

func (r *reader) timeouts(f Field) Timeouts {
	o := r.object(f, "`timeouts`")
	defer o.close()
	return Timeouts{Create: r.duration(o.take("create")), Update: r.duration(o.take("update")), Delete: r.duration(o.take("delete"))}
}

func (r *reader) during(f Field) *During {
	o := r.object(f, "a `during` rule")
	o.require("delete: [disks]", "create", "update", "delete")
	o.require("set: {environment.STATE: stopped}", "set")
	defer o.close()
	return &During{
		At:     f.Value.At,
		Create: r.literals(o.take("create")),
		Update: r.literals(o.take("update")),
		Delete: r.literals(o.take("delete")),
		Set:    r.byPath(o.take("set")),
	}
}

func (r *reader) wait(f Field) *Wait {
	o := r.object(f, "`wait`")
	defer o.close()
	wait := &Wait{
		At:           f.At,
		BeforeCreate: r.pause(o.take("beforeCreate")),
		AfterCreate:  r.pause(o.take("afterCreate")),
		BeforeDelete: r.pause(o.take("beforeDelete")),
	}
	if *wait == (Wait{At: f.At}) {
		return nil
	}
	return wait
}

func (r *reader) pause(f Field) *Pause {
	if f.Value == nil {
		return nil
	}
	if f.Value.Kind != Map {
		return &Pause{At: f.At, Delay: r.duration(f)}
	}
	o := r.object(f, quote(f.Text))
	o.require("delay: 30s", "delay", "until")
	if o.has("delay") {
		o.onlyWith("until", "environment", "every", "timeout")
	}
	defer o.close()
	pause := &Pause{At: f.At, Delay: r.duration(o.take("delay"))}
	r.until(pause, o.take("until"))
	pause.Environment = r.data(o.take("environment"))
	pause.Every = r.duration(o.take("every"))
	pause.Timeout = r.duration(o.take("timeout"))
	return pause
}

func (r *reader) until(pause *Pause, f Field) {
	switch n := f.Value; {
	case n == nil:
	case n.Kind == Map:
		o := r.object(f, "`until`")
		o.require("http: https://example.com/health", "http")
		pause.HTTP, pause.Status = r.template(o.take("http")), r.status(o.take("status"))
		o.close()
	case n.isNull(), len(n.Items) == 0 && n.Value.Text() == "":
		r.wrong(f, "a command or a URL to poll", "write a script, a list of arguments, or `{http: URL}`")
	default:
		pause.Command = n
	}
}

func (r *reader) status(f Field) *Node {
	const example = "write a number from 100 to 599"
	n := r.scalar(f, "an HTTP status", example)
	if n == nil || n.hasExpression() {
		return n
	}
	if code, err := strconv.Atoi(n.Value.Text()); err != nil || code < 100 || code > 599 {
		r.report(diag.Errorf(n.At, codeBadValue, "%s is not an HTTP status", quote(n.Value.Text())).Helpf(example))
	}
	return n
}
