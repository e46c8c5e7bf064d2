package spec

// Include is an entry of `resources` that stands for a component of the catalog, or with ForEach for several.
type Include struct {
	Name      Name
	Component Name // the catalog name
	Params    []Field
	When      *Node
	ForEach   []Field
	Key       *Node
	DependsOn []Name
	Wait      *Wait
	Protect   *Node
	Patches   []*Patch
	// MovedFrom has former addresses. Those that are written as a map have the name of what moves there.
	MovedFrom []Field
}

// resources reads that section, and sets the includes apart.
func (r *reader) resources(section Field, includes *[]*Include) (resources []*Resource) {
	for _, f := range r.named(section, "resource") {
		if f.Value.Get("type") == nil && (f.Value.Get("component") != nil || f.Value.Get("params") != nil) {
			*includes = append(*includes, r.include(f))
		} else {
			resources = append(resources, r.resource(f))
		}
	}
	return resources
}

func (r *reader) include(f Field) *Include {
	o := r.object(f, "an include")
	o.hint = "if it is a param, put it under `params`, and set options with `patches`; "
	o.require("component: database", "component")
	o.onlyWith("forEach", "key")
	defer o.close()
	return &Include{
		Name:      f.Name,
		Component: r.literal(o.take("component")),
		Params:    r.params(o.take("params")),
		When:      r.condition(o.take("when")),
		ForEach:   r.forEach(o.take("forEach")),
		Key:       r.template(o.take("key")),
		DependsOn: r.literals(o.take("dependsOn")),
		Wait:      r.wait(o.take("wait")),
		Protect:   r.condition(o.take("protect")),
		Patches:   r.patches(o.take("patches")),
		MovedFrom: r.includeMoves(o.take("movedFrom")),
	}
}

func (r *reader) includeMoves(f Field) (moves []Field) {
	add := func(inner Name, addresses Field) {
		for _, item := range items(addresses) {
			if n := r.template(item); n != nil {
				moves = append(moves, Field{Name: inner, Value: n})
			}
		}
	}
	if f.Value == nil || f.Value.Kind != Map {
		add(Name{}, f)
		return moves
	}
	for _, field := range f.Value.Fields {
		add(field.Name, field)
	}
	return moves
}
