package spec

import (
	"strings"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// Get is the value of a map's key. It is nil if there is no such key, or no map.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, field := range n.Fields {
		if field.Text == key {
			return field.Value
		}
	}
	return nil
}

// Data is the node as it was written, with its expressions left as text. A nil node is null.
func (n *Node) Data() value.Value {
	switch {
	case n == nil:
		return value.Null()
	case n.Kind == List:
		items := make([]value.Value, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Data()
		}
		return value.List(items...)
	case n.Kind == Map:
		fields := make(map[string]value.Value, len(n.Fields))
		for _, field := range n.Fields {
			fields[field.Text] = field.Value.Data()
		}
		return value.Map(fields)
	default:
		return n.Value
	}
}

// Span is the place in the file of the bytes from start up to end of a scalar's text,
// less the white space around them, and cut at the end of the line on which they start.
// Where there is no such place it is that of the whole node.
func (n *Node) Span(start, end int) diag.Span {
	if n == nil {
		return diag.Span{}
	}
	if n.origin == nil {
		return n.At
	}
	if at, ok := n.origin.span(start, end); ok {
		return at
	}
	return n.At
}

func (n *Node) isNull() bool { return n == nil || n.Kind == Scalar && n.Value.IsNull() }

func (n *Node) hasExpression() bool {
	return n.Kind == Scalar && strings.Contains(n.Value.Text(), "${")
}

// describe names what the node is without giving its text, which may be a secret.
func (n *Node) describe() string {
	switch {
	case n.isNull():
		return "empty"
	case n.Kind == List:
		return "a list"
	case n.Kind == Map:
		return "a map"
	case n.hasExpression():
		return "an expression"
	case n.Value.Kind() == value.KindString:
		return "text"
	case n.Value.Kind() == value.KindBool:
		return "a boolean"
	default:
		return "a number"
	}
}
