package suite

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/projection"
	"github.com/platc/platc/internal/mocking"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/redact"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/spec"
)

func mismatch(at diag.Span, what, expected, got string) diag.Diagnostic {
	return diag.Errorf(at, "", "%s\nexpected: %s\ngot:      %s", what, expected, got)
}

// isExpected reports whether the step has had no error, or else the one that it expects.
func (st *step) isExpected() bool {
	return len(st.errs) == 0 || slices.ContainsFunc(st.errs, func(d diag.Diagnostic) bool {
		return string(d.Code) == st.Error.Text && strings.Contains(d.Message, st.Message.Text)
	})
}

// checkError comes last. An error that keeps other expectations from being judged does not let them pass.
func (st *step) checkError() {
	expected := st.Error.Text
	if st.Message.Text != "" {
		expected += fmt.Sprintf(", saying %q", st.Message.Text)
	}
	switch {
	case len(st.Failures) > 0:
	case expected == "":
		st.fail(st.errs...)
		for i, d := range st.Failures {
			if d.At.File != st.At.File {
				st.Failures[i] = d.Notef(st.At, "in this step")
			}
		}
	case len(st.errs) == 0:
		st.fail(mismatch(st.Error.At, "the step has no error", expected, "success"))
	case !st.isExpected():
		st.fail(mismatch(st.Error.At, "the step has another error", expected, string(st.errs[0].Code)))
		st.fail(st.errs...)
	case st.Changed == nil && (st.Changes != nil || len(st.Sequence)+len(st.That)+len(st.Properties)+len(st.Fail) > 0):
		st.fail(diag.Errorf(st.Error.At, "", "this error comes before any plan, so the rest of the step cannot be judged").Helpf("move the rest to a step of its own"))
	}
}

// judge holds the step to its expectations. had are the objects from before it.
func (st *step) judge(ctx context.Context, had map[addr.Address]mocking.Object) {
	objects, err := st.stack.Made(ctx)
	if st.noteErrors(err) {
		return
	}
	m := newMocks(st.Mocks, objects)
	after, err := projection.Make(st.program, m)
	if st.fail(mistakesIn(err)...); err != nil || len(st.errs) == 0 && st.undecided(after) {
		return
	}
	for _, name := range st.Fail {
		st.find(name)
	}
	if st.Changes != nil {
		st.checkChanges()
	}
	if st.Changes != nil || len(st.Sequence)+len(st.Fail) > 0 || st.Error.Text != "" {
		st.checkMadeUp(after, st.renewed(m), had, objects)
	}
	if st.checkPolicies(after, had); len(st.errs) == 0 {
		for _, c := range m.calls {
			st.asked[c.instance] = c.text()
		}
	}
	st.checkSequence()
	for _, condition := range st.That {
		st.checkCondition(after, condition)
	}
	for _, expected := range st.Properties {
		st.checkProperties(after, objects, expected)
	}
	var secrets redact.Filter
	secrets.Add(after.Values.Secrets()...)
	for i, d := range st.Failures {
		st.Failures[i].Message = secrets.Text(d.Message)
	}
}

func (st *step) checkChanges() {
	got, expected := st.Changed, map[string]string{}
	at := st.Changes.At
	for _, change := range slices.Backward(st.Changes.Value.Fields) {
		if expected[change.Text] = change.Value.Value.Text(); got[change.Text] != expected[change.Text] {
			at = change.At
		}
	}
	if !maps.Equal(got, expected) {
		st.fail(mismatch(at, "the changes differ", flowMap(expected), flowMap(got)))
	}
}

// flowMap can be pasted into a test.
func flowMap(changes map[string]string) string {
	var entries []string
	for _, address := range slices.Sorted(maps.Keys(changes)) {
		entries = append(entries, asKey(address)+": "+changes[address])
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// names reports whether text such as "delete vm.disks" stands for a step. An address stands for all that is in it.
func names(text string, step *mocking.Step) bool {
	verb, address, _ := strings.Cut(text, " ")
	if !slices.Contains(step.Verbs, mocking.Verb(verb)) {
		return false
	}
	whole, err := addr.Parse(address)
	if err == nil && whole.Keyed {
		whole.Name += "[" + whole.Key + "]"
	}
	return slices.Contains(namesOf(step.Owner), address) || err == nil && step.Owner.Within(whole.Node().As(addr.Whole))
}

// find gives the steps that a name stands for. That there is none is a failure.
func (st *step) find(name spec.Name) []*mocking.Step {
	found := slices.DeleteFunc(slices.Clone(st.Steps), func(step *mocking.Step) bool { return !names(name.Text, step) })
	if len(found) == 0 {
		var ran []string
		for _, step := range inOrder(st.Steps) {
			ran = append(ran, asKey(step.String()))
		}
		st.fail(mismatch(name.At, "this did not happen", name.Text, "["+strings.Join(ran, ", ")+"]"))
	}
	return inOrder(found)
}

// inOrder sorts steps by how many must come before them, and then by name, which is the same each time.
func inOrder(steps []*mocking.Step) []*mocking.Step {
	depth := map[*mocking.Step]int{}
	for _, step := range steps {
		follows := step.Followers()
		for _, other := range steps {
			if follows(other) {
				depth[other]++
			}
		}
	}
	return slices.SortedFunc(slices.Values(steps), func(a, b *mocking.Step) int {
		if depth[a] != depth[b] {
			return depth[a] - depth[b]
		}
		return strings.Compare(a.String(), b.String())
	})
}

func (st *step) checkSequence() {
	var earlier []*mocking.Step
	for _, name := range st.Sequence {
		later := st.find(name)
		if first, second, broken := unordered(earlier, later); broken {
			got := "they may run in either order, or at the same time"
			if second.Followers()(first) {
				got = fmt.Sprintf("%s, then %s", second, first)
			}
			st.fail(mismatch(name.At, "this order is not guaranteed", fmt.Sprintf("%s, then %s", first, second), got))
		}
		earlier = later
	}
}

func unordered(earlier, later []*mocking.Step) (first, second *mocking.Step, found bool) {
	for _, first := range earlier {
		follows := first.Followers()
		if i := slices.IndexFunc(later, func(second *mocking.Step) bool { return !follows(second) }); i >= 0 {
			return first, later[i], true
		}
	}
	return nil, nil, false
}

func (st *step) checkCondition(after *projection.Projection, condition spec.Field) {
	var where addr.Address
	if condition.Text != "" {
		var err error
		if where, err = projection.Component(st.program, condition.Text); err != nil {
			st.fail(diag.Errorf(condition.At, "", "%v", err))
			return
		}
	}
	switch v, read, err := after.Values.Eval(where, condition.Value); {
	case err != nil:
		st.fail(mistakesIn(err)...)
	case !v.Known():
		st.fail(unmocked(condition.Value.At, "this condition", unknownSources(v)))
	case !v.AsBool():
		got := shown(v)
		if v.Kind() == value.KindBool {
			got = "false" // That tells no more of a secret than the failure does.
		}
		for i, a := range read {
			got += fmt.Sprintf("%s %s is %s", []string{", where", " and"}[min(i, 1)], a.Path, shown(a.Value))
		}
		st.fail(mismatch(condition.Value.At, "this condition does not hold", "true", got))
	}
}

// shown is a value without its secrets, and with what nobody has mocked called so.
func shown(v value.Value) string {
	return strings.ReplaceAll(v.String(), `"`+value.UnknownText+`"`, "(unmocked)")
}

func (st *step) checkProperties(after *projection.Projection, objects map[addr.Address]mocking.Object, expected spec.Field) {
	var all []string
	found := false
	for _, node := range slices.SortedFunc(maps.Keys(after.Instances), addr.Compare) {
		for _, instance := range after.Instances[node] {
			object, exists := objects[instance.Address]
			if !exists {
				continue
			}
			if all = append(all, instance.Address.String()); slices.Contains(namesOf(instance.Address), expected.Text) {
				found = true
				for _, property := range expected.Value.Fields {
					st.checkProperty(after, instance.Address, sent(object.Inputs, instance.Properties), property)
				}
			}
		}
	}
	if !found {
		st.fail(diag.Errorf(expected.At, "", "the stack has no %s after this step", expected.Text).Helpf("%s", diag.Suggest(expected.Text, all, "it has "+list(all))))
	}
}

func (st *step) checkProperty(after *projection.Projection, instance addr.Address, properties value.Value, property spec.Field) {
	path, _ := value.ParsePath(property.Text) // Package spec has checked it.
	got, _ := properties.At(path)
	what := fmt.Sprintf("`%s` of %s", path, instance)
	missing, known := unlisted(st.program.Resources[instance.Node()].Inputs, path)
	switch expected, _, err := after.Values.Eval(instance, property.Value); {
	case err != nil:
		st.fail(mistakesIn(err)...)
	case got.IsNull() && missing != "":
		st.fail(diag.Errorf(property.At, "", "the type of %s has no property `%s`", instance, missing).Helpf("%s", diag.Suggest(missing, known, "it has "+list(known))))
	case !got.Known() || !expected.Known():
		st.fail(unmocked(property.At, what, unknownSources(value.List(got, expected))))
	case !alike(got, expected):
		st.fail(mismatch(property.Value.At, what+" differs", shown(expected), shown(got)))
	}
}

// unlisted gives the first key of a path that the schema lacks, and those that it has there. Such a path is always absent.
func unlisted(t *shape.Type, path value.Path) (key string, known []string) {
	for _, segment := range path {
		inner, listed := t.Field(segment.Key)
		if segment.IsIndex {
			inner = t.Item()
		} else if !listed {
			return segment.Key, t.FieldNames()
		}
		t = inner
	}
	return "", nil
}

// alike lets a test leave out the quotes of text such as 20 or true, as a component may.
func alike(got, expected value.Value) bool {
	switch kind := got.Kind(); {
	case kind == value.KindString && expected.Len() == 0 && expected.Text() != "":
		return got.Text() == expected.Text()
	case kind == value.KindList && expected.Kind() == kind:
		return slices.EqualFunc(got.Items(), expected.Items(), alike)
	case kind == value.KindMap && expected.Kind() == kind:
		return maps.EqualFunc(maps.Collect(got.Unordered()), maps.Collect(expected.Unordered()), alike)
	}
	return got.Equal(expected)
}
