package expr

import (
	"slices"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// val is a value in the middle of an expression. The embedded Value is what it would be as a result,
// and holds the marks. A val that failed is unknown.
type val struct {
	value.Value
	extra *extra
	err   *failure
}

// extra is what CEL knows about a val that a Value cannot say. Most vals have none.
type extra struct {
	// cel is bytes, a timestamp, a duration, a type, a whole double, or an integer too large to be a result.
	cel              ref.Val
	optional, absent bool
	inner            *extra            // of an optional's value
	items            []*extra          // of a list's items
	fields           map[string]*extra // of a map's fields
}

var absentExtra = &extra{optional: true, absent: true}

func plain(v value.Value) val { return val{Value: v} }
func boolean(b bool) val      { return plain(value.Bool(b)) }
func str(s string) val        { return plain(value.String(s)) }
func unknown() val            { return plain(value.Unknown()) }
func absent() val             { return val{extra: absentExtra} }

// optional wraps v. An unknown stays as it is, since it may turn out to be missing.
func optional(v val) val {
	if !v.isUnknown() {
		v.extra = &extra{optional: true, inner: v.extra}
		return v
	}
	if t := v.Type(); t != nil && !t.Optional {
		return v.typed(t.AsOptional(true))
	}
	return v.typed(nil)
}

func (v val) isUnknown() bool  { return v.Kind() == value.KindUnknown }
func (v val) isOptional() bool { return v.extra != nil && v.extra.optional }
func (v val) isAbsent() bool   { return v.extra != nil && v.extra.absent }

// isForeign reports whether v is bytes, a timestamp, a duration or a type. A Value has no such kinds, and holds their text.
func (v val) isForeign() bool {
	return v.extra != nil && v.extra.cel != nil && v.Kind() == value.KindString
}

func (v val) is(kind value.Kind) bool { return v.Kind() == kind && !v.isOptional() && !v.isForeign() }
func (v val) isMap() bool             { return v.is(value.KindMap) || v.is(value.KindResource) }
func (v val) isNumber() bool          { return v.is(value.KindInt) || v.is(value.KindFloat) }

func (v val) isBytes() bool { return v.isForeign() && v.extra.cel.Type() == types.BytesType }

// isScalar reports whether v is a string, number or boolean.
func (v val) isScalar() bool { return v.is(value.KindString) || v.isNumber() || v.is(value.KindBool) }

// present is the value of an optional that has one.
func (v val) present() val {
	v.extra = v.extra.inner
	return v
}

// opened is the value inside any optionals, and null for an absent one.
func (v val) opened() val {
	for v.isOptional() {
		v = v.present()
	}
	return v
}

func (v val) marked(marks value.Marks) val {
	v.Value = v.Marked(marks)
	return v
}

// lightened is a list or map without its own origins, for taking many parts out of it.
// The caller puts them once on what it builds, rather than on every part.
func (v val) lightened() val {
	v.Value = v.Unmarked().Marked(value.Marks{Secret: v.IsSecret()})
	return v
}

func (v val) item(i int) val {
	item := plain(v.Item(i))
	if v.extra != nil {
		item.extra = v.extra.items[i]
	}
	return item
}

func (v val) field(key string) (val, bool) {
	data, ok := v.Field(key)
	field := plain(data)
	if v.extra != nil {
		field.extra = v.extra.fields[key]
	}
	return field, ok
}

// describe names v's type for a message.
func (v val) describe() string {
	switch {
	case v.isAbsent():
		return "an absent optional"
	case v.isOptional():
		return "an optional"
	case v.isForeign():
		switch v.extra.cel.(type) {
		case types.Bytes:
			return "bytes"
		case types.Timestamp:
			return "a timestamp"
		case types.Duration:
			return "a duration"
		}
		return "a type"
	case v.IsAsset():
		return "an asset"
	case v.IsArchive():
		return "an archive"
	case v.IsNull():
		return "null"
	case v.Kind() == value.KindInt:
		return "an integer"
	}
	return "a " + v.Kind().String()
}

// settle makes v fit to leave the expression.
func (e *evaluator) settle(v val) val {
	if v.err == nil && (!e.weigh(v) || !e.surchargeParts(v.Value, itemCost)) {
		return tooCostly()
	}
	return v.settled()
}

// settled is v as a Value alone: optionals are opened or left out, and what has no such form is refused.
func (v val) settled() val {
	switch {
	case v.extra == nil:
		return v
	case v.isOptional():
		return v.present().settled()
	case v.extra.cel != nil:
		return v.settledScalar()
	}
	var whole gathered
	var items listBuilder
	var fields mapBuilder
	whole.add(v.Marks())
	for key, part := range v.entries() {
		if part.isAbsent() {
			whole.add(value.Marks{Sources: part.Marks().Sources})
		} else if part = part.settled(); part.err != nil {
			return part
		} else if v.Kind() == value.KindList {
			items.add(part)
		} else {
			fields.set(key.Text(), part)
		}
	}
	if v.Kind() == value.KindList {
		return items.list().marked(whole.marks())
	}
	return fields.result(v.IsOpen()).marked(whole.marks())
}

func (v val) settledScalar() val {
	switch v.extra.cel.(type) {
	case types.Bytes:
		if !utf8.ValidString(v.Text()) {
			return failf("these bytes are not UTF-8 text").helpf("use base64.encode()").marked(v.Marks())
		}
	case types.Int:
		return failf("the integer %s is too large to be sent exactly", quoted(v)).helpf("make it text with string()").marked(v.Marks())
	case ref.Type:
		return failf("this is a type, not a value").helpf("for text, put it in quotes").marked(v.Marks())
	}
	return plain(v.Value)
}

// entries goes through a list by index, or a map by key in byte order. The parts lack v's own origins.
func (v val) entries() func(yield func(key, part val) bool) {
	return func(yield func(key, part val) bool) {
		from := v.lightened()
		if v.Kind() == value.KindList {
			for i := range v.Len() {
				if !yield(plain(value.Int(int64(i))), from.item(i)) {
					return
				}
			}
			return
		}
		for _, key := range v.Keys() {
			if field, _ := from.field(key); !yield(str(key).marked(from.Marks()), field) {
				return
			}
		}
	}
}

type listBuilder struct {
	items  []value.Value
	extras []*extra
}

func (b *listBuilder) add(v val) {
	if v.extra != nil && b.extras == nil {
		b.extras = make([]*extra, len(b.items))
	}
	if b.items = append(b.items, v.Value); b.extras != nil {
		b.extras = append(b.extras, v.extra)
	}
}

func (b *listBuilder) list() val {
	v := plain(value.List(b.items...))
	if b.extras != nil {
		v.extra = &extra{items: b.extras}
	}
	return v
}

func listOf(items []val) val {
	b := listBuilder{items: make([]value.Value, 0, len(items))}
	for _, item := range items {
		b.add(item)
	}
	return b.list()
}

type mapBuilder struct {
	fields map[string]value.Value
	extras map[string]*extra
}

// set puts a field, and reports whether the key is new.
func (b *mapBuilder) set(key string, v val) bool {
	if b.fields == nil {
		b.fields = map[string]value.Value{}
	}
	if v.extra != nil && b.extras == nil {
		b.extras = map[string]*extra{}
	}
	before := len(b.fields)
	if b.fields[key] = v.Value; b.extras != nil {
		b.extras[key] = v.extra
	}
	return len(b.fields) > before
}

func (b *mapBuilder) result(open bool) val {
	v := plain(value.Map(b.fields))
	if b.extras != nil {
		v.extra = &extra{fields: b.extras}
	}
	if open {
		v.Value = v.Opened()
	}
	return v
}

// gathered joins many sets of marks, and sorts them only once.
type gathered struct {
	secret  bool
	sources []addr.Address
	seen    map[*addr.Address]bool
}

func (g *gathered) add(marks value.Marks) {
	g.secret = g.secret || marks.Secret
	if len(marks.Sources) > 1 {
		// A loop meets the same long slice on every turn.
		if g.seen[&marks.Sources[0]] {
			return
		}
		if g.seen == nil {
			g.seen = map[*addr.Address]bool{}
		}
		g.seen[&marks.Sources[0]] = true
	}
	g.sources = append(g.sources, marks.Sources...)
}

func (g *gathered) marks() value.Marks {
	sources := slices.Clone(g.sources)
	slices.SortFunc(sources, addr.Compare)
	return value.Marks{Secret: g.secret, Sources: slices.Compact(sources)}
}
