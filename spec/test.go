package spec

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/words"
)

// Test is a file of `platc test`: what one stack orders, step by step, and what must come of it.
type Test struct {
	File        string
	User, Stage string
	Steps       []*TestStep
	// Platform is the one under test. Its Line also gives those of this file.
	Platform *Platform
}

// TestStep is one apply. What it does not say itself, it has from the steps before and from the top of its file.
type TestStep struct {
	At   diag.Span
	Name string
	// Platform has the step's order in place of the user's own, and the versions that the test names.
	Platform *Platform
	Env      map[string]string
	// Mocks are by address. MocksAfter are those that hold once the step is applied.
	Mocks, MocksAfter []Field
	// Existing are the resources whose `adopt` finds an object, and Fail the operations that fail in this step.
	Existing, Fail []Name
	Approve        bool

	// Changes has an action for each address. It is nil if the step does not say.
	Changes  *Field
	Sequence []Name
	// That has the conditions, each under the component whose names it reads, or else under no name.
	That []Field
	// Properties has, for each address, values by property path.
	Properties     []Field
	Error, Message Name
}

// testUser orders what a test lists, unless the test names another.
const testUser = "test"

var (
	testActions = strings.Fields("create update replace delete forget adopt move")
	testVerbs   = strings.Fields("create update delete replace adopt hold restore late beforeCreate afterCreate beforeDelete")
)

// LoadTest reads the file name of a folder, and calls it shown. The Test is never nil, and with mistakes must not be run.
// It is not safe for concurrent use with the platform.
func (p *Platform) LoadTest(in fs.FS, name, shown string) (*Test, diag.List) {
	own := *p
	own.files = maps.Clone(p.files)
	l := loader{platform: &own}
	t := &Test{File: shown, Platform: &own}
	l.test(t, l.read(folder{fs: in, dir: ".", shown: path.Dir(shown)}, name))
	own.maskSecrets(l.problems)
	for _, step := range t.Steps {
		step.Platform.maskSecrets(nil)
	}
	return t, l.problems.Distinct()
}

// setting is what lasts from one step to the next.
type setting struct {
	env, vars, versions, mocks []Field
	existing                   []Name
	orders                     []*Order
}

func (r *reader) test(t *Test, f Field) {
	o := r.definition(f, "a test", "list what is ordered under `steps`, as in `steps: [{components: [database]}]`")
	o.require("steps: [{components: [database]}]", "steps")
	defer o.close()
	r.prose(o.take("description"))
	user := r.literal(o.take("user"))
	if user.Text != "" {
		r.checkLowerName(user, "user")
	}
	t.User, t.Stage = cmp.Or(user.Text, testUser), r.testStage(t.Platform, r.literal(o.take("stage")))
	var now setting
	r.setting(o, &now)
	steps := o.take("steps")
	if steps.Value != nil && len(items(steps)) == 0 {
		r.report(diag.Errorf(steps.At, codeEmpty, "a test needs a step").Helpf("add one, as in `- components: [database]`"))
	}
	for _, item := range items(steps) {
		t.Steps = append(t.Steps, r.testStep(t, item, &now))
	}
}

func (r *reader) testStage(p *Platform, named Name) string {
	stages := make([]string, len(p.Stages))
	for i, stage := range p.Stages {
		stages[i] = stage.Name.Text
	}
	switch {
	case named.Text == "" && len(stages) > 0:
		return stages[0]
	case !slices.Contains(stages, named.Text) && !p.Broken:
		r.report(unknownStage(named, stages))
	}
	return named.Text
}

func (r *reader) setting(o *object, now *setting) {
	env, versions := r.entries(o.take("env")), r.entries(o.take("versions"))
	for _, f := range slices.Concat(env, versions) {
		if n := f.Value; !n.isNull() && (n.Kind != Scalar || n.hasExpression()) {
			r.literal(f)
		}
	}
	now.env, now.versions = laidOver(now.env, env), laidOver(now.versions, versions)
	now.vars = laidOver(now.vars, r.overrides(o.take("vars")))
	now.mocks = laidOver(now.mocks, r.mocks(o.take("mocks")))
	if existing := o.take("existing"); existing.Value != nil {
		now.existing = r.literals(existing)
	}
}

// laidOver gives the fields of both lists. Of two with one name the later counts, and null takes one away.
func laidOver(earlier, later []Field) []Field {
	all := slices.Clone(earlier)
	for _, f := range later {
		if all = slices.DeleteFunc(all, func(old Field) bool { return old.Text == f.Text }); !f.Value.isNull() {
			all = append(all, f)
		}
	}
	return all
}

func (r *reader) mocks(f Field) []Field {
	fields := r.entries(f)
	for _, mock := range fields {
		r.data(mock)
	}
	return fields
}

func (r *reader) testStep(t *Test, f Field, now *setting) *TestStep {
	o := r.object(f, "a step")
	if len(t.Steps) == 0 {
		o.require("components: [database]", "components")
	}
	defer o.close()
	step := &TestStep{At: f.Value.At, Name: r.prose(o.take("name")), Env: map[string]string{}}
	if len(f.Value.Fields) > 0 {
		step.At = f.Value.Fields[0].At
	}
	if components := o.take("components"); components.Value != nil {
		now.orders = r.orders(components, nil)
	}
	r.setting(o, now)
	for _, variable := range now.env {
		step.Env[variable.Text] = variable.Value.Value.Text()
	}
	step.Platform, step.Mocks, step.Existing = now.platform(t, step.At), now.mocks, now.existing
	now.mocks = laidOver(now.mocks, r.mocks(o.take("mocksAfter")))
	step.MocksAfter, step.Fail, step.Approve = now.mocks, r.operations(o.take("fail")), r.flag(o.take("approve"))
	r.expectations(step, o.take("expect"))
	return step
}

func (r *reader) expectations(step *TestStep, f Field) {
	o := r.object(f, "`expect`")
	defer o.close()
	if changes := o.take("changes"); changes.Value != nil {
		step.Changes = &changes
		for _, action := range each(r.entries(changes), r.literal) {
			if action.Text != "" && !slices.Contains(testActions, action.Text) {
				r.report(diag.Errorf(action.At, codeBadValue, "%s is no action", quote(action.Text)).Helpf("use one of %s", strings.Join(testActions, ", ")))
			}
		}
	}
	step.Sequence = r.operations(o.take("sequence"))
	for _, item := range items(o.take("that")) {
		if item.Value.Kind != Map {
			step.That = append(step.That, r.assertion(Name{}, item))
		}
		for _, inside := range item.Value.Fields {
			for _, condition := range items(inside) {
				step.That = append(step.That, r.assertion(inside.Name, condition))
			}
		}
	}
	step.Properties = r.entries(o.take("properties"))
	each(step.Properties, r.byPath)
	step.Error, step.Message = r.literal(o.take("error")), r.literal(o.take("message"))
	o.onlyWith("error", "message")
}

func (r *reader) operations(f Field) []Name {
	operations := r.literals(f)
	for _, operation := range operations {
		if verb, address, _ := strings.Cut(operation.Text, " "); !slices.Contains(testVerbs, verb) || address == "" {
			r.report(diag.Errorf(operation.At, codeBadValue, "%s names no operation", quote(operation.Text)).
				Helpf("write an address after one of %s", strings.Join(testVerbs, ", ")))
		}
	}
	return operations
}

func (r *reader) assertion(component Name, f Field) Field {
	if !f.Value.hasExpression() {
		r.wrong(f, "a condition", "write it like \"${components.database.size == 20}\"")
	}
	return Field{component, f.Value}
}

// platform is that of the test, with this order and these versions.
func (s *setting) platform(t *Test, at diag.Span) *Platform {
	p := *t.Platform
	name := Name{t.User, at}
	p.Users = slices.DeleteFunc(slices.Clone(p.Users), func(u *User) bool { return u.Name.Text == t.User })
	p.Users = append(p.Users, &User{Name: name, Project: name, Vars: s.vars, Orders: s.orders})
	slices.SortFunc(p.Users, func(a, b *User) int { return cmp.Compare(a.Name.Text, b.Name.Text) })
	for _, version := range s.versions {
		use := Name{version.Value.Value.Text(), version.Value.At}
		if use.Text == words.DefaultVersion {
			use.Text = ""
		}
		p.Rollouts = slices.DeleteFunc(slices.Clone(p.Rollouts), func(r *Rollout) bool { return r.Component.Text == version.Text })
		p.Rollouts = append(p.Rollouts, &Rollout{Component: version.Name, Rules: []*VersionRule{{Use: use}}})
	}
	return &p
}
