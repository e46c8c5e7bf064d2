package value

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Path leads to a part of a value, in Pulumi's syntax: tags.owner, rules[0].port, labels["a.b/c"].
type Path []Segment

// Segment is a key of a map, or an index of a list.
type Segment struct {
	Key     string
	Index   int
	IsIndex bool
}

var (
	bareKey     = regexp.MustCompile(`^[^.\[\]"\s]+$`)
	nextSegment = regexp.MustCompile(`^(?:\.([^.\[\]"]+)|\.?\[(\d{1,6})\]|\.?\[(\*)\]|\.?\[("(?:[^"\\]|\\.)*")\])`)
)

// ParsePath reads a path. An index has at most six digits, since With makes a list that long.
func ParsePath(text string) (Path, error) {
	bad := fmt.Errorf(`%q is not a property path: write it like tags.owner, rules[0] or labels["a.b"]`, text)
	var path Path
	for rest := "." + text; rest != ""; {
		match := nextSegment.FindStringSubmatch(rest)
		if match == nil {
			return nil, bad
		}
		segment := Segment{Key: match[1] + match[3]}
		var err error
		switch {
		case match[2] != "":
			segment.IsIndex = true
			segment.Index, err = strconv.Atoi(match[2])
		case match[4] != "":
			segment.Key, err = strconv.Unquote(match[4])
		}
		if err != nil {
			return nil, bad
		}
		path, rest = append(path, segment), rest[len(match[0]):]
	}
	return path, nil
}

// Child is the path one key further.
func (p Path) Child(key string) Path { return append(slices.Clip(p), Segment{Key: key}) }

// Nth is the path one index further.
func (p Path) Nth(index int) Path {
	return append(slices.Clip(p), Segment{Index: index, IsIndex: true})
}

func (p Path) String() string {
	var text strings.Builder
	for i, segment := range p {
		switch {
		case segment.IsIndex:
			fmt.Fprintf(&text, "[%d]", segment.Index)
		case !bareKey.MatchString(segment.Key):
			fmt.Fprintf(&text, "[%q]", segment.Key)
		case i > 0:
			text.WriteString("." + segment.Key)
		default:
			text.WriteString(segment.Key)
		}
	}
	return text.String()
}

// At is the part of the value at path, with the marks of everything around it.
func (v Value) At(path Path) (Value, bool) {
	for _, segment := range path {
		ok := true
		switch {
		case !segment.IsIndex || v.kind == KindUnknown:
			v, ok = v.Field(segment.Key)
		case segment.Index < len(v.items):
			v = v.Item(segment.Index)
		default:
			ok = false
		}
		if !ok {
			return Null(), false
		}
	}
	return v, true
}

// With is the value with part put at path. Missing maps and lists on the way are made, and what is unknown stays so.
func (v Value) With(path Path, part Value) Value {
	if len(path) == 0 {
		return part
	}
	if v.kind == KindUnknown {
		return v.Typed(nil).Marked(part.AllMarks())
	}
	segment := path[0]
	if segment.IsIndex {
		items := make([]Value, max(len(v.items), segment.Index+1))
		copy(items, v.items)
		items[segment.Index] = items[segment.Index].With(path[1:], part)
		return List(items...).Marked(v.marks)
	}
	fields := make(map[string]Value, len(v.fields)+1)
	maps.Copy(fields, v.fields)
	fields[segment.Key] = v.Unmarked().Get(segment.Key).With(path[1:], part)
	return Value{kind: KindMap, fields: fields, open: v.open, marks: v.marks}
}

// Without is the value less the part at path.
func (v Value) Without(path Path) Value {
	if _, ok := v.At(path); !ok || len(path) == 0 || v.kind == KindUnknown {
		return v
	}
	segment := path[0]
	switch {
	case len(path) > 1:
		inner, _ := v.Unmarked().At(path[:1])
		return v.With(path[:1], inner.Without(path[1:]))
	case segment.IsIndex:
		v.items = slices.Delete(slices.Clone(v.items), segment.Index, segment.Index+1)
	default:
		v.fields = maps.Clone(v.fields)
		delete(v.fields, segment.Key)
	}
	return v
}
