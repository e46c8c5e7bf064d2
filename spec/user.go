package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/diag"
)

func (r *reader) user(f Field) *User {
	o := r.definition(f, "an order file", "list what is ordered under `components`; to order nothing, and so remove everything, write `components: []`")
	defer o.close()
	u := &User{Name: f.Name, Project: f.Name}
	if project := r.literal(o.take("project")); project.Text != "" {
		r.checkName(project, "project")
		u.Project = project
	}
	u.Vars = r.overrides(o.take("vars"))
	u.Orders = r.orders(o.take("components"), nil)
	switch stages := o.take("stages"); {
	case stages.Value == nil:
	case stages.Value.isNull():
		// Deleting the last stage must not give the user all of them.
		r.wrong(stages, "a list or a map", "write `stages: []` for no stage, or leave it out for all of them")
	default:
		shared := map[string]*Order{}
		for _, order := range u.Orders {
			shared[order.Name.Text] = order
		}
		u.Stages = []*UserStage{}
		for _, stage := range r.stageEntries(stages) {
			u.Stages = append(u.Stages, r.userStage(stage, shared))
		}
	}
	return u
}

func (r *reader) userStage(f Field, shared map[string]*Order) *UserStage {
	o := r.object(f, "a user's stage")
	defer o.close()
	return &UserStage{
		Name:    f.Name,
		Vars:    r.overrides(o.take("vars")),
		Orders:  r.orders(o.take("components"), shared),
		Without: r.literals(o.take("without")),
	}
}

// orders reads a list of orders. In a stage, shared holds what is ordered for every stage, by name.
func (r *reader) orders(f Field, shared map[string]*Order) []*Order {
	return r.orderList(f, shared, r.order)
}

func (r *reader) orderList(f Field, shared map[string]*Order, read func(Field) *Order) []*Order {
	if f.Value != nil && f.Value.Kind == Map {
		if len(f.Value.Fields) > 0 {
			r.wrong(f, "a list", "start each component's line with a dash, as in `- airflow: {workers: 4}`")
		}
		return nil
	}
	var orders []*Order
	names := scope{}
	for _, item := range items(f) {
		order := read(item)
		order.Component = r.unversioned(order.Component)
		if order.Component.Text == "" || !r.checkLowerName(order.Component, "component") {
			continue
		}
		// The short form in a stage goes by the ordered name, which may be that of a second instance.
		if same := shared[order.Component.Text]; same != nil && item.Value.Get("component") == nil {
			order.Name, order.Component.Text = order.Component, same.Component.Text
		}
		order.Name = cmp.Or(order.Name, order.Component)
		// Entries with `when` may repeat a name, to give it other params in other stacks.
		if r.checkLowerName(order.Name, "component") && (order.When != nil ||
			r.declare(names, order.Name, "component", "order it once, or name the second, as in `- {component: database, name: reporting}`")) {
			orders = append(orders, order)
		}
	}
	return orders
}

func (r *reader) order(f Field) *Order {
	n := f.Value
	switch {
	case n.Kind == Scalar && !n.isNull():
		return &Order{Component: r.literal(f)}
	case len(n.Fields) == 0:
		r.wrong(f, "a list of components", "write each as `- airflow` or `- airflow: {workers: 4}`")
		return &Order{}
	case isLongOrder(n):
		return r.longOrder(r.object(f, "an order"))
	}
	first := n.Fields[0]
	if len(n.Fields) > 1 {
		r.report(strayKey(first, n.Fields[1]))
	}
	return &Order{Component: first.Name, Params: r.params(first)}
}

// isLongOrder also holds for a long form that lacks or misspells `component`, which a short form
// never resembles: its first key has params or nothing after it, never text.
func isLongOrder(n *Node) bool {
	first := n.Fields[0].Value
	return n.Get("component") != nil || len(n.Fields) > 1 && first.Kind == Scalar && !first.isNull()
}

func strayKey(component, stray Field) diag.Diagnostic {
	d := diag.Errorf(stray.At, codeIndentation, "%s is beside %s, not under it", quote(stray.Text), quote(component.Text))
	if slices.Contains([]string{"name", "params", "movedFrom"}, stray.Text) && (stray.Text != "name" || !component.Value.isNull()) {
		return d.Helpf("`%s` belongs to the long form:\n- component: %s\n  %[1]s: …", stray.Text, component.Text)
	}
	shown := "…"
	if stray.Value.describe() == "a number" || stray.Value.describe() == "a boolean" {
		shown = stray.Value.Value.Text()
	}
	return d.Helpf("give another component a dash of its own, and indent a param further:\n- %s:\n    %s: %s", component.Text, stray.Text, shown)
}

func (r *reader) longOrder(o *object) *Order {
	o.hint = "if it is a param, put it under `params`; "
	o.require("component: database", "component")
	defer o.close()
	order := &Order{
		Component: r.literal(o.take("component")),
		Name:      r.literal(o.take("name")),
		Params:    r.params(o.take("params")),
		MovedFrom: r.literals(o.take("movedFrom")),
	}
	for _, name := range order.MovedFrom {
		r.checkLowerName(name, "component")
	}
	return order
}

func (r *reader) params(f Field) []Field { return r.filled(r.named(f, "param")) }

// overrides reads the vars of a stage or a user.
func (r *reader) overrides(f Field) []Field { return r.filled(r.named(f, "var")) }

// filled refuses a key with nothing after it, which would put null in place of the default.
func (r *reader) filled(fields []Field) []Field {
	for _, f := range fields {
		if text, _ := f.Value.Value.Spelling(); f.Value.isNull() && text == "" && !f.Value.refused {
			r.report(diag.Errorf(f.At, codeBadValue, "%s has no value", quote(f.Text)).
				Helpf("write a value after the colon, `null` if that is meant, or leave the key out for the default"))
		}
	}
	return fields
}

// checkUsers finds what shows only beside the platform and the other users.
func (r *reader) checkUsers(p *Platform) {
	var stages []string
	known := map[string]bool{}
	for _, stage := range p.Stages {
		stages, known[stage.Name.Text] = append(stages, stage.Name.Text), true
	}
	projects := map[string]*User{}
	for _, u := range p.Users {
		for _, stage := range u.Stages {
			if !known[stage.Name.Text] && !p.Broken {
				r.report(unknownStage(stage.Name, stages))
				u.Broken = true
			}
		}
		// A project is a folder of the state, and some file systems ignore case.
		project := strings.ToLower(u.Project.Text)
		if first, taken := projects[project]; !taken {
			projects[project] = u
		} else if lowerName.MatchString(u.Name.Text) && lowerName.MatchString(first.Name.Text) {
			r.report(diag.Errorf(u.Project.At, codeDuplicate, "%s and %s have the same project, %s", first.Name.Text, u.Name.Text, quote(u.Project.Text)).
				Notef(first.Project.At, "%s has it here", first.Name.Text).
				Helpf("they would share their stacks: give one another `project`, or after a rename delete the old file"))
			first.Broken, u.Broken = true, true
		}
	}
}

func unknownStage(name Name, stages []string) diag.Diagnostic {
	const mostShown = 50
	stages = stages[:min(len(stages), mostShown)]
	d := diag.Errorf(name.At, codeUnknownStage, "the platform has no stage %s", quote(name.Text))
	if stage, ok := diag.Closest(name.Text, stages); ok {
		return d.Helpf("did you mean `%s`?", stage)
	}
	return d.Helpf("its stages are %s", strings.Join(stages, ", "))
}
