package shape

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/value"
)

// Advise finds what fits the type and is still worth a warning: a deprecated property, and text in the place of an asset.
func (t *Type) Advise(v value.Value) (advice []Problem) {
	v = v.Marked(value.Marks{Secret: t.IsSecret()})
	switch wants := t.wants(); {
	case t == nil:
	case wants != "" && v.Kind() == value.KindString:
		return []Problem{notAnAsset(wants, v)}
	case v.Kind() == value.KindList:
		elem := t.Item()
		for i := 0; elem != nil && i < v.Len(); i++ {
			advice = append(advice, within(value.Segment{Index: i, IsIndex: true}, elem.Advise(v.Item(i)))...)
		}
	case v.Kind() == value.KindMap:
		for key, part := range v.Unordered() {
			field, _ := t.Field(key)
			if field == nil || part.IsNull() {
				continue
			}
			found := field.Advise(part.Marked(value.Marks{Secret: v.IsSecret()}))
			if field.Deprecated != "" {
				found = append(found, Problem{Kind: Deprecated, OnKey: true, Message: "is deprecated", Help: field.Deprecated})
			}
			if v.IsSecret() && t.kind() != Object {
				key = value.SecretText
			}
			advice = append(advice, within(value.Segment{Key: key}, found)...)
		}
	}
	slices.SortStableFunc(advice, func(a, b Problem) int { return strings.Compare(a.Path.String(), b.Path.String()) })
	return advice
}

// wants is Wants, also of a union that takes nothing but assets and archives.
func (t *Type) wants() (wants string) {
	if t == nil {
		return ""
	}
	if !t.isUnion() {
		return t.Wants
	}
	for _, member := range t.members() {
		if member == nil || member.Wants == "" {
			return ""
		}
		wants = cmp.Or(wants, member.Wants)
	}
	return wants
}

// notAnAsset is no error, since many providers take text for a path. But no plan then sees an edit to that file.
func notAnAsset(wants string, text value.Value) Problem {
	path := strings.TrimPrefix(text.Text(), "./")
	if text.IsSecret() || path == "" || len(path) > 100 || strings.ContainsAny(path, "'\"\\\n: ") {
		path = "PATH"
	}
	help := fmt.Sprintf(`write "${%s('%s')}"`, wants, path)
	if wants == "asset" {
		help += ", or if this text is the content, put it in textAsset(…)"
	}
	return Problem{Kind: NotAnAsset, Message: "takes an " + wants + ", and this is plain text", Help: help}
}
