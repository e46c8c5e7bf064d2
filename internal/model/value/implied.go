package value

import "maps"

// Implying is the map with further fields that only Implied finds. They are no part of its data: they are not
// counted, listed, compared, sent or stored. Those that it implies already win.
func (v Value) Implying(fields map[string]Value) Value {
	if len(fields) > 0 {
		all := maps.Clone(fields)
		maps.Copy(all, v.implied)
		v.implied = all
	}
	return v
}

// Implied is a map of those fields, with the value's marks.
func (v Value) Implied() Value { return Map(v.implied).Marked(v.marks) }
