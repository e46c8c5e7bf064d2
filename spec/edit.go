package spec

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// OrderEdit orders a component for a user, changes its params, or removes it.
type OrderEdit struct {
	User string
	// InPlatformFile means that the file is platform.yaml, with the user under `users`.
	InPlatformFile bool
	// Stage is empty for all of the user's stages.
	Stage string
	// Component is a name from the catalog, or the name of an instance that is already ordered.
	Component string
	// Name is the name to order it under, if not its own.
	Name   string
	Params []ParamEdit
	Remove bool
	// AllStages are the platform's stages. A user who lists none has them all, and keeps them all.
	AllStages []string
	// Bundled means that a bundle orders it in Stage, so that removing it there takes an entry under `without`.
	Bundled bool
}

// ParamEdit sets a param. Value is YAML if it is one scalar or one [list] or {map}, and otherwise text.
type ParamEdit struct{ Name, Value string }

// EditOrder gives a file's content with the edit made, and everything else as it was.
// Empty content starts a new file. The error is a diag.List.
func EditOrder(file string, content []byte, edit OrderEdit) ([]byte, error) {
	doc, problems := openDocument(file, content)
	if len(problems) > 0 {
		return nil, problems
	}
	e := &editor{OrderEdit: edit, doc: doc, at: diag.Span{File: file}, name: cmp.Or(edit.Name, edit.Component)}
	if edit.InPlatformFile {
		e.root = e.root.Child("users").Child(edit.User)
	}
	for _, step := range []func(){e.checkRequest, e.reload, e.apply, e.verify} {
		if step(); len(e.problems) > 0 {
			return nil, e.problems.Distinct()
		}
	}
	return doc.bytes(), nil
}

type editor struct {
	OrderEdit
	reader
	doc     *document
	at      diag.Span
	root    value.Path // of the user in the file
	name    string     // the ordered name
	current *User
}

func (e *editor) refuse(help, format string, args ...any) {
	e.report(diag.Errorf(e.at, codeCannotEdit, format, args...).Helpf("%s", help))
}

func (e *editor) checkRequest() {
	e.checkLowerName(Name{e.User, e.at}, "user")
	e.checkLowerName(e.unversioned(Name{e.name, e.at}), "component")
	e.checkLowerName(e.unversioned(Name{cmp.Or(e.Component, e.name), e.at}), "component")
	for _, stage := range e.AllStages {
		e.checkLowerName(Name{stage, e.at}, "stage")
	}
	if e.Stage != "" && !slices.Contains(e.AllStages, e.Stage) {
		e.report(unknownStage(Name{e.Stage, e.at}, e.AllStages))
	}
	if e.Remove && len(e.Params) > 0 {
		e.refuse("leave the params out", "removing a component takes no params")
	}
	given := map[string]bool{}
	for _, param := range e.Params {
		e.checkName(Name{param.Name, e.at}, "param")
		if given[param.Name] {
			e.refuse("give it once", "the param %s is given twice", quote(param.Name))
		}
		if !utf8.ValidString(param.Value) {
			e.refuse("give it as UTF-8, or in base64", "the value of %s is not text", quote(param.Name))
		}
		given[param.Name] = true
	}
}

// reload reads the user as the file now stands.
func (e *editor) reload() {
	n := e.doc.tree
	for _, segment := range e.root {
		n = n.Get(segment.Key)
	}
	e.current = &User{}
	if !n.isNull() {
		e.current = e.user(Field{Name{e.User, e.at}, n})
	}
}

// stage is the user's entry for a stage, or an empty one.
func (e *editor) stage(name string) *UserStage {
	for _, stage := range e.current.Stages {
		if stage.Name.Text == name {
			return stage
		}
	}
	return &UserStage{}
}

func (e *editor) hasStage(name string) bool {
	return e.current.Stages == nil || e.stage(name).Name.Text != ""
}

func (e *editor) stagePath(name string) value.Path { return e.root.Child("stages").Child(name) }

func (e *editor) index(orders []*Order) int {
	return slices.IndexFunc(orders, func(order *Order) bool { return order.Name.Text == e.name })
}

func (e *editor) dropped(stage *UserStage) bool {
	return slices.ContainsFunc(stage.Without, func(name Name) bool { return name.Text == e.name })
}

// ordered reports whether a stage has the component. For no stage, it asks whether any mentions it.
func (e *editor) ordered(name string) bool {
	shared := e.index(e.current.Orders) >= 0 || e.Bundled && name != ""
	if name == "" {
		return shared || slices.ContainsFunc(e.current.Stages, func(stage *UserStage) bool { return e.index(stage.Orders) >= 0 })
	}
	stage := e.stage(name)
	return e.hasStage(name) && (shared && !e.dropped(stage) || e.index(stage.Orders) >= 0)
}

func (e *editor) apply() {
	switch {
	case e.Remove && !e.ordered(e.Stage):
		who := e.User
		if e.Stage != "" {
			who += "/" + e.Stage
		}
		e.refuse("`platc catalog` shows who has ordered what", "%s has not ordered %s", who, quote(e.name))
	case e.Remove:
		e.cancel()
	case !e.resolveComponent():
	case e.Stage == "":
		e.orderEverywhere()
	default:
		e.orderInStage()
	}
}

// resolveComponent finds out what an ordered name stands for, and refuses to give it another meaning.
func (e *editor) resolveComponent() bool {
	lists := [][]*Order{e.current.Orders}
	for _, stage := range e.current.Stages {
		if e.Stage == "" || e.Stage == stage.Name.Text {
			lists = append(lists, stage.Orders)
		}
	}
	e.Component = cmp.Or(e.Component, e.name)
	for _, orders := range lists {
		i := e.index(orders)
		switch {
		case i < 0:
		case e.Component == e.name:
			e.Component = orders[i].Component.Text
		case e.Component != orders[i].Component.Text:
			e.at = orders[i].Name.At
			e.refuse("choose another name", "%s is already the name of an order of %s", quote(e.name), orders[i].Component.Text)
			return false
		}
	}
	return true
}

func (e *editor) cancel() {
	shared := e.index(e.current.Orders)
	for _, stage := range e.current.Stages {
		if e.Stage == "" || e.Stage == stage.Name.Text {
			if i := e.index(stage.Orders); i >= 0 {
				e.removeItem(e.stagePath(stage.Name.Text).Child("components"), i)
			}
		}
		if e.Stage == "" {
			e.undrop(stage)
		}
	}
	list := e.root.Child("components")
	switch {
	case shared < 0 && (!e.Bundled || e.Stage == ""):
	case e.Stage == "" && e.doc.data(list).Kind() == value.KindList:
		e.doc.remove(list.Nth(shared))
	case e.Stage == "":
		e.doc.set(list, inline("[]"))
	case !e.dropped(e.stage(e.Stage)):
		e.openStages()
		e.doc.push(e.stagePath(e.Stage).Child("without"), word(e.name), inline(listOf(word(e.name)).flow))
	}
}

// removeItem takes an item from one of a stage's lists, and the list with its last item.
func (e *editor) removeItem(list value.Path, index int) {
	if e.doc.data(list).Len() > 1 {
		list = list.Nth(index)
	}
	e.doc.remove(list)
}

func (e *editor) undrop(stage *UserStage) {
	for i, name := range slices.Backward(stage.Without) {
		if name.Text == e.name {
			e.removeItem(e.stagePath(stage.Name.Text).Child("without"), i)
		}
	}
}

// openStages makes `stages` a map, so that a stage can have settings.
func (e *editor) openStages() {
	path := e.root.Child("stages")
	if e.doc.data(path).Kind() == value.KindMap {
		return
	}
	var names []string
	for _, stage := range e.current.Stages {
		names = append(names, stage.Name.Text)
	}
	if e.current.Stages == nil {
		names = e.AllStages
	}
	e.doc.listToMap(path, names)
}

func (e *editor) orderEverywhere() {
	// Changing a param is no reason to bring a component into a stage that does without it.
	if e.index(e.current.Orders) < 0 || len(e.Params) == 0 {
		for _, stage := range e.current.Stages {
			e.undrop(stage)
		}
	}
	e.put(e.root.Child("components"), e.index(e.current.Orders))
}

func (e *editor) orderInStage() {
	stage := e.stage(e.Stage)
	e.undrop(stage)
	switch stages := e.root.Child("stages"); {
	case len(e.Params) > 0 || e.index(e.current.Orders) < 0:
		e.openStages()
		e.put(e.stagePath(e.Stage).Child("components"), e.index(stage.Orders))
	case e.hasStage(e.Stage):
	case e.doc.data(stages).Kind() == value.KindMap:
		e.doc.set(e.stagePath(e.Stage), inline("{}"))
	default:
		e.doc.push(stages, word(e.Stage), inline(listOf(word(e.Stage)).flow))
	}
}

// put gives the params to the order at an index of a list, or with a negative index adds an order.
func (e *editor) put(list value.Path, index int) {
	path := list.Nth(max(index, 0))
	switch written := e.doc.data(path); {
	case index < 0:
		e.doc.push(list, e.newOrder(e.Component), listOf(e.newOrder(e.Component)))
	case len(e.Params) == 0:
	case written.IsNull():
		e.doc.set(list, listOf(e.newOrder(e.name)))
	case written.Kind() != value.KindMap:
		e.doc.set(path, e.newOrder(e.name))
	case written.Get("component").IsNull():
		e.setParams(path.Child(e.name))
	default:
		e.setParams(path.Child("params"))
	}
}

func (e *editor) setParams(path value.Path) {
	if e.doc.data(path).Len() == 0 {
		e.doc.set(path, e.newParams())
		return
	}
	for _, param := range e.Params {
		e.doc.set(path.Child(param.Name), typedValue(param.Value))
	}
}

func (e *editor) newParams() fragment {
	var entries []fragment
	for _, param := range e.Params {
		entries = append(entries, entry(param.Name, typedValue(param.Value)))
	}
	return inline(mapOf(entries...).flow)
}

func (e *editor) newOrder(component string) fragment {
	switch {
	case component != e.name:
		entries := []fragment{entry("component", word(component)), entry("name", word(e.name))}
		if len(e.Params) > 0 {
			entries = append(entries, entry("params", e.newParams()))
		}
		return inline(mapOf(entries...).flow)
	case len(e.Params) > 0:
		return mapOf(entry(e.name, e.newParams()))
	}
	return word(e.name)
}

// verify reads the result as an order, after the document has checked each step as data.
func (e *editor) verify() {
	if !e.doc.failed {
		e.reload()
	}
	if e.doc.failed || len(e.problems) > 0 || e.ordered(e.Stage) == e.Remove {
		e.problems = nil
		e.refuse("edit the file by hand; an anchor, an alias or a merge is the usual cause",
			"the order of %s cannot be edited without changing something else in the file", quote(e.name))
	}
}
