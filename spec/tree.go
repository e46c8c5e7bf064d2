package spec

import (
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// The limits on one file.
const (
	maxFileSize = 10 << 20
	maxDepth    = 100
	maxNodes    = 1_000_000
	// A few aliases of one long text stay under maxNodes, yet would fill the memory of what reads them.
	maxExpandedText = 10 * maxFileSize
	// An order file is untrusted, so its aliases may add less: a few lines must not cost what the largest file does.
	maxAliasedNodes = 250_000
	maxAliasedText  = 32 << 20
)

// tree turns the parser's nodes into Nodes. An alias shares its anchor's Node and is only counted
// as if it were a copy, so a file that would expand without bound is refused in linear time.
type tree struct {
	file     *file
	problems diag.List
	anchors  map[*yaml.Node]*anchored
	total    weight
	deepest  int
	overflow bool
	// aliased is what aliases have added, if the file is an order. Otherwise it is nil.
	aliased *weight
}

type weight struct{ nodes, text int }

type anchored struct {
	node   *Node // nil while it is being built
	weight weight
	height int
}

// parse reads a file's content. The root is a null if there is nothing in it, and refused if it is unreadable.
func parse(name string, content []byte) (*file, *Node, diag.List) {
	return parseAs(name, content, false)
}

func parseAs(name string, content []byte, isOrder bool) (*file, *Node, diag.List) {
	unreadable := &Node{refused: true, flawed: true}
	if len(content) > maxFileSize {
		return nil, unreadable, diag.List{diag.Errorf(diag.Span{File: name, Line: 1, Col: 1}, codeTooLarge, "the file is larger than 10 MiB").
			Helpf("split it, or move long text to a file of its own and read that with file()")}
	}
	text, _ := decode(content)
	f := newFile(name, text)
	if d, found := checkCharacters(f, text); found {
		return f, unreadable, diag.List{d}
	}
	root, problems := parseYAML(f)
	if problems != nil {
		return f, unreadable, problems
	}
	if root == nil {
		return f, &Node{At: f.top()}, nil
	}
	t := tree{file: f, anchors: map[*yaml.Node]*anchored{}}
	if isOrder {
		t.aliased = &weight{}
	}
	node := t.node(root, 0)
	if t.overflow {
		node = unreadable
	}
	return f, node, t.problems
}

func tooDeep(at diag.Span) diag.Diagnostic {
	return diag.Errorf(at, codeTooLarge, "the file is nested more than %d levels deep", maxDepth).Helpf("flatten the data")
}

func tooMuch(at diag.Span, limit string) diag.Diagnostic {
	return diag.Errorf(at, codeTooLarge, "the file has more than %s once its aliases are expanded", limit).
		Helpf("split it, or repeat things with `forEach` and `locals`")
}

func (t *tree) refuse(n *Node, d diag.Diagnostic) *Node {
	t.problems.Add(d)
	n.refused, n.flawed = true, true
	return n
}

// admit counts something towards the limits, and reports whether the file is still within them.
func (t *tree) admit(n *yaml.Node, w weight, depth int) bool {
	t.total.nodes += w.nodes
	t.total.text += w.text
	t.deepest = max(t.deepest, depth)
	if t.overflow || depth <= maxDepth && t.total.nodes <= maxNodes && t.total.text <= maxExpandedText {
		return !t.overflow
	}
	t.overflow = true
	switch at := t.firstChar(n); {
	case depth > maxDepth:
		t.problems.Add(tooDeep(at))
	case t.total.nodes > maxNodes:
		t.problems.Add(tooMuch(at, "1,000,000 nodes"))
	default:
		t.problems.Add(tooMuch(at, "100 MiB of text"))
	}
	return false
}

func (t *tree) admitAlias(n *yaml.Node, w weight) bool {
	if t.aliased == nil {
		return true
	}
	*t.aliased = weight{t.aliased.nodes + w.nodes, t.aliased.text + w.text}
	if t.overflow = t.aliased.nodes > maxAliasedNodes || t.aliased.text > maxAliasedText; t.overflow {
		t.problems.Add(diag.Errorf(t.firstChar(n), codeTooLarge, "the aliases of this order file add more than 250,000 nodes or 32 MiB of text").
			Helpf("make what is repeated a default of the component, or a var"))
	}
	return !t.overflow
}

func (t *tree) firstChar(n *yaml.Node) diag.Span {
	at := t.file.offset(n.Line, n.Column)
	return t.file.span(at, at+1)
}

// node builds n, which is inside depth lists and maps.
func (t *tree) node(n *yaml.Node, depth int) *Node {
	if n.Kind == yaml.AliasNode {
		return t.alias(n, depth)
	}
	if n.Anchor == "" {
		return t.content(n, depth)
	}
	anchor, before, deepest := &anchored{}, t.total, t.deepest
	t.anchors[n], t.deepest = anchor, depth
	anchor.node = t.content(n, depth)
	anchor.weight = weight{t.total.nodes - before.nodes, t.total.text - before.text}
	anchor.height, t.deepest = t.deepest-depth, max(t.deepest, deepest)
	return anchor.node
}

func (t *tree) alias(n *yaml.Node, depth int) *Node {
	anchor := t.anchors[n.Alias]
	switch {
	case t.overflow:
	case anchor == nil || anchor.node == nil:
		at := t.firstChar(n)
		return t.refuse(&Node{At: at}, diag.Errorf(at, codeSyntax, "this alias is inside its own anchor, so it never ends").
			Helpf("move what is shared to an anchor of its own, under a top-level `x-` key"))
	case t.admit(n, anchor.weight, depth+anchor.height) && t.admitAlias(n, anchor.weight):
		return anchor.node
	}
	return &Node{refused: true}
}

func (t *tree) content(n *yaml.Node, depth int) *Node {
	if n.Kind != yaml.ScalarNode {
		depth++
	}
	if !t.admit(n, weight{1, len(n.Value)}, depth) {
		return &Node{refused: true}
	}
	if n.Kind == yaml.ScalarNode {
		return t.scalar(n)
	}
	start := t.file.contentStart(n)
	out, tag := &Node{Kind: List, At: t.file.span(start, start+1)}, "!!seq"
	if n.Kind == yaml.MappingNode {
		out.Kind, tag = Map, "!!map"
		t.fields(out, n, depth)
	} else {
		out.Items = make([]*Node, len(n.Content))
		for i, item := range n.Content {
			out.Items[i] = t.node(item, depth)
			out.flawed = out.flawed || out.Items[i].flawed
		}
	}
	if n.Tag != tag {
		return t.refuse(out, t.badTag(n))
	}
	return out
}

func (t *tree) badTag(n *yaml.Node) diag.Diagnostic {
	return diag.Errorf(t.firstChar(n), codeSyntax, "YAML takes this ! for a tag, which is unknown or does not fit its value").
		Helpf("if the ! is part of the text, quote the value; the tags are !!str, !!int, !!float, !!bool, !!null, !!seq and !!map")
}

func (t *tree) scalar(n *yaml.Node) *Node {
	f := t.file
	origin := f.origin(n)
	end := origin.end()
	out := &Node{At: f.span(origin.start, end), origin: origin, Value: value.String(n.Value)}
	if n.Style&yaml.TaggedStyle != 0 {
		var ok bool
		if out.Value, ok = taggedValue(n.Tag, n.Value); !ok {
			return t.refuse(out, t.badTag(n))
		}
	} else if isPlain(n) {
		out.Value = plainValue(n.Value)
		if d, found := t.misread(n, origin.start, end); found {
			// What is left of a cut expression would be reported again, as never closed.
			if endsInsideExpression(n.Value) {
				out.Value = value.Unknown()
			}
			return t.refuse(out, d)
		}
	}
	return out
}

// misread finds unquoted text that is valid YAML, but not for what its author meant.
func (t *tree) misread(n *yaml.Node, start, end int) (diag.Diagnostic, bool) {
	f := t.file
	at, next, odd := f.span(start, end), f.skipInline(end), f.oddSeparator(start, end)
	first, size := utf8.DecodeRuneInString(n.Value)
	last, _ := utf8.DecodeLastRuneInString(n.Value)
	isQuote := func(r rune) bool { return strings.ContainsRune(curlyQuotes+`"'`, r) }
	switch {
	case f.char(f.offset(n.Line, n.Column)) == '!':
		// The parser drops a lone !, and with it the "not" of a shell command.
		return t.badTag(n), true
	case n.Value == "" && n.Anchor != "":
		return needsQuotes(at, "YAML takes this & for an anchor, and leaves the value empty"), true
	case odd >= 0:
		return oddSpace(f.span(odd, odd+1), f.char(odd)), true
	case isOddSpace(last):
		return oddSpace(f.span(end-1, end), last), true
	case strings.ContainsRune(curlyQuotes, first) && (isQuote(last) || !strings.ContainsAny(n.Value[size:], curlyQuotes)):
		return curlyQuote(at), true
	case !endsInsideExpression(n.Value):
	case f.char(next) == ':':
		return unquotedExpression(f.span(next, next+1)), true
	case f.char(next) == '#' && strings.Contains(f.slice(next, f.lineEnd(next)), "}"):
		return needsQuotes(f.span(next, next+1), "YAML takes this # for a comment, which cuts the expression short"), true
	}
	return diag.Diagnostic{}, false
}

// fields fills a map. Keys written in it win over merged ones, and earlier merges over later.
func (t *tree) fields(out *Node, n *yaml.Node, depth int) {
	reported := len(t.problems)
	seen := make(map[string]diag.Span, len(n.Content)/2)
	var merge *Node
	var mergeIndex int
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, val := t.node(n.Content[i], depth), t.node(n.Content[i+1], depth)
		if t.overflow {
			return
		}
		out.flawed = out.flawed || key.flawed || val.flawed
		if !t.usableKey(n, n.Content[i], key) {
			// Without this key, whatever is said of the map may be a follow-on error.
			out.refused = true
			continue
		}
		name := Name{Text: key.origin.text, At: key.At}
		if i == 0 && n.Style&yaml.FlowStyle == 0 {
			out.At = name.At
		}
		if first, twice := seen[name.Text]; twice {
			t.problems.Add(diag.Errorf(name.At, codeDuplicate, "the key %s is given twice", quote(name.Text)).
				Notef(first, "it is first given here").Helpf("keep one of the two, or join what they hold"))
			continue
		}
		seen[name.Text] = name.At
		if n.Content[i].Tag == "!!merge" {
			merge, mergeIndex = val, len(out.Fields)
		} else {
			out.Fields = append(out.Fields, Field{name, val})
		}
	}
	if merge != nil {
		merged := t.merged(out, merge, seen)
		out.Fields = append(out.Fields[:mergeIndex:mergeIndex], append(merged, out.Fields[mergeIndex:]...)...)
	}
	out.flawed = out.flawed || len(t.problems) > reported
}

func (t *tree) usableKey(parent, n *yaml.Node, key *Node) bool {
	switch {
	case key.refused:
	case key.Kind != Scalar || isOmitted(n):
		t.problems.Add(diag.Errorf(key.At, codeSyntax, "a key must be text, and this is %s", key.describe()).
			Helpf("an expression is written ${…}; if this is text that starts with { or [, quote it"))
	case parent.Style&yaml.FlowStyle != 0 && isPlain(n) && t.file.char(t.file.skipSpace(key.origin.end())) != ':':
		t.problems.Add(needsQuotes(key.At, "inside { }, YAML takes this for a key without a value").
			Helpf("write `key: value`, with a space after the colon; if it belongs to the value before the comma, quote that value"))
	default:
		return true
	}
	return false
}

func (t *tree) merged(out, merge *Node, seen map[string]diag.Span) []Field {
	sources := []*Node{merge}
	if merge.Kind == List {
		sources = merge.Items
	}
	var fields []Field
	for _, source := range sources {
		if source.Kind != Map && !source.refused {
			t.problems.Add(diag.Errorf(source.At, codeBadValue, "`<<` merges maps, and this is %s", source.describe()).
				Helpf("write `<<: *name`, where &name marks a map"))
		}
		out.refused = out.refused || source.refused || source.Kind != Map
		for _, field := range source.Fields {
			if _, taken := seen[field.Text]; !taken {
				seen[field.Text] = field.At
				fields = append(fields, field)
			}
		}
	}
	return fields
}
