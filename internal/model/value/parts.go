package value

import "maps"

// Rebuilt is the list or map made anew from what change makes of each item or field. A part comes with only its
// own marks, and the whole keeps its marks and stays open if it was. Any other value, a resource too, is left as it is.
func (v Value) Rebuilt(change func(at Segment, part Value) Value) Value {
	if v.kind == KindResource {
		return v
	}
	return v.rebuilt(change)
}

// rebuilt also goes into the outputs of a resource.
func (v Value) rebuilt(change func(at Segment, part Value) Value) Value {
	switch v.kind {
	case KindList:
		items := make([]Value, len(v.items))
		for i, item := range v.items {
			items[i] = change(Segment{Index: i, IsIndex: true}, item)
		}
		v.items = items
	case KindMap, KindResource:
		fields := make(map[string]Value, len(v.fields))
		for key, field := range v.fields {
			fields[key] = change(Segment{Key: key}, field)
		}
		v.fields = fields
	default:
	}
	return v
}

// WithFields is the map with these fields added or replaced. It keeps its marks and stays open if it was.
func (v Value) WithFields(changes map[string]Value) Value {
	fields := make(map[string]Value, len(v.fields)+len(changes))
	maps.Copy(fields, v.fields)
	maps.Copy(fields, changes)
	return Value{kind: KindMap, fields: fields, open: v.open, marks: v.marks, implied: v.implied}
}

// Rewritten is Rebuilt at every depth: change sees each part after the parts inside it, and last the value itself.
func (v Value) Rewritten(change func(Value) Value) Value {
	return change(v.Rebuilt(func(_ Segment, part Value) Value { return part.Rewritten(change) }))
}

// Part is the item or field at one segment, with the marks of the whole, or null.
func (v Value) Part(at Segment) Value {
	part, _ := v.At(Path{at})
	return part
}

// Visit shows the value, and then its items and fields in order, each with its path and only its own marks.
// It leaves out what is inside a part for which visit gives false, and the outputs of a resource.
func (v Value) Visit(visit func(path Path, part Value) bool) { v.visit(nil, visit) }

func (v Value) visit(path Path, visit func(Path, Value) bool) {
	if !visit(path, v) || v.kind == KindResource {
		return
	}
	for i, item := range v.items {
		item.visit(path.Nth(i), visit)
	}
	if len(v.fields) > 0 {
		for _, key := range v.Keys() {
			v.fields[key].visit(path.Child(key), visit)
		}
	}
}

// Holds reports whether the value, or any part at any depth, passes the test.
func (v Value) Holds(test func(Value) bool) (found bool) {
	v.walk(func(part Value) { found = found || test(part) })
	return found
}

// Overlay lays the fields of over on those of base, at every depth where both have a map.
func Overlay(base, over Value) Value {
	if base.Kind() != KindMap || over.Kind() != KindMap {
		return over
	}
	for _, key := range over.Keys() {
		base = base.With(Path{}.Child(key), Overlay(base.Get(key), over.Get(key)))
	}
	return base
}
