package expr

import "github.com/platc/platc/internal/model/value"

// keysOrValues lists a map in the order of a loop. Like a loop, it counts a field that is unknown as being there.
func keysOrValues(e *evaluator, name string, args []val) val {
	from := args[0]
	switch {
	case from.isUnknown() || from.IsOpen():
		return unknown().marked(from.Marks())
	case !from.isMap():
		return mismatch(name, from).helpf("%s takes a map", name)
	case !e.spendEach(from.Len(), itemCost):
		return tooCostly()
	}
	var items listBuilder
	for key, field := range from.entries() {
		if name == "keys" {
			field = key
		}
		items.add(field)
	}
	return items.list().marked(from.Marks())
}

// deepMerge is merge for the maps inside the maps too.
func deepMerge(e *evaluator, name string, args []val) val {
	merged := plain(value.Map(nil))
	for _, arg := range args {
		switch arg = arg.opened(); {
		case arg.IsNull():
			merged = merged.marked(arg.Marks())
		case !arg.isUnknown() && !arg.mergeable():
			return mismatch(name, arg).helpf("deepMerge takes maps")
		default:
			if merged = e.overlaid(merged, arg); merged.err != nil {
				return merged
			}
		}
	}
	return merged
}

// mergeable is false for an asset or a resource, whose fields mean something only together.
func (v val) mergeable() bool { return v.is(value.KindMap) && !v.IsAssetOrArchive() }

func (e *evaluator) overlaid(under, over val) val {
	if over.isAbsent() {
		return under.marked(over.Marks())
	}
	switch under, over = under.opened(), over.opened(); {
	case over.isUnknown():
		// It may be a map that keeps some of what is under it.
		return e.unless(true, listOf([]val{under, over}))
	case !over.mergeable() || !under.mergeable() && !under.isUnknown():
		return over
	case !e.spendEach(under.Len()+over.Len()+1, 2*itemCost):
		return tooCostly()
	}
	var fields mapBuilder
	for key, field := range under.entries() {
		if field = e.unless(over.IsOpen(), field); field.err != nil {
			return field
		}
		fields.set(key.Text(), field)
	}
	below := under.lightened()
	for key, field := range over.entries() {
		if covered, ok := below.field(key.Text()); ok {
			if field = e.overlaid(covered, field); field.err != nil {
				return field
			}
		}
		fields.set(key.Text(), field)
	}
	return fields.result(under.isUnknown() || under.IsOpen() || over.IsOpen()).marked(under.Marks()).marked(over.Marks())
}
