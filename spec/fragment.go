package spec

import (
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/platc/platc/internal/model/value"
)

// fragment is new YAML in both of its styles, since its surroundings decide which one fits.
type fragment struct {
	flow  string
	block []string // lines; nil where the flow form serves everywhere
}

func inline(text string) fragment { return fragment{flow: text} }

// word is a name that has been checked, in quotes if it would otherwise not be text.
func word(name string) fragment {
	if plainValue(name).Kind() != value.KindString {
		return inline(strconv.Quote(name))
	}
	return inline(name)
}

// entry is one `key: value` of a map.
func entry(key string, val fragment) fragment {
	key = word(key).flow
	out := fragment{flow: key + ": " + val.flow}
	if val.block != nil {
		out.block = append([]string{key + ":"}, indented("  ", val.block)...)
	}
	return out
}

func mapOf(entries ...fragment) fragment {
	out := fragment{flow: "{" + joinFlow(entries) + "}"}
	for _, e := range entries {
		out.block = append(out.block, e.lines()...)
	}
	return out
}

func listOf(item fragment) fragment {
	lines := indented("  ", item.lines())
	lines[0] = "-" + lines[0][1:]
	return fragment{flow: "[" + item.flow + "]", block: lines}
}

func joinFlow(parts []fragment) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.flow
	}
	return strings.Join(texts, ", ")
}

func indented(indent string, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = indent + line
	}
	return out
}

func (f fragment) lines() []string {
	if f.block == nil {
		return []string{f.flow}
	}
	return f.block
}

func (f fragment) data() value.Value {
	_, n, _ := parse("", []byte("["+f.flow+"]"))
	if len(n.Items) != 1 {
		return value.Unknown() // equal to nothing, so the edit is refused
	}
	return n.Items[0].Data()
}

// typedValue is a value from the command line: as typed if that is one YAML value, and else as text.
func typedValue(text string) fragment {
	quoted := inline(strconv.Quote(text))
	if text == "" || strings.ContainsAny(text, "\r\n") {
		return quoted
	}
	for _, around := range [][2]string{{"k: ", ""}, {"{k: ", "}"}} {
		d, problems := openDocument("", []byte(around[0]+text+around[1]))
		if len(problems) > 0 {
			return quoted
		}
		n := d.root.Content[1]
		whole := d.start(n) == len(around[0]) && d.end(n) == len(d.file.text)-len(around[1])
		if !whole || !isSelfContained(n) {
			return quoted
		}
	}
	return inline(text)
}

func isSelfContained(n *yaml.Node) bool {
	for _, child := range n.Content {
		if !isSelfContained(child) {
			return false
		}
	}
	return n.Kind != yaml.AliasNode && n.Anchor == "" && n.Style&(yaml.TaggedStyle|blockStyles) == 0
}
