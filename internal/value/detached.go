package value

// Detached is the value without the sources of any of its parts, which mean nothing in another stack. Secrets stay secret.
func (v Value) Detached() Value {
	v.marks.Sources = nil
	if items := v.items; items != nil {
		v.items = make([]Value, len(items))
		for i, item := range items {
			v.items[i] = item.Detached()
		}
	}
	if fields := v.fields; fields != nil {
		v.fields = make(map[string]Value, len(fields))
		for key, field := range fields {
			v.fields[key] = field.Detached()
		}
	}
	return v
}
