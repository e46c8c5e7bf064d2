package spec

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// document is a YAML file that is edited as text, so that all else in it stays byte for byte.
// Every change is read back, and the first that gives other data than it should stops the rest.
type document struct {
	file *file
	root *yaml.Node // nil if the file holds nothing
	tree *Node

	encoding encoding
	endings  []string // of each line, as stored
	newline  string   // for new lines

	splices []splice
	failed  bool
}

type splice struct {
	from, to int
	text     string
}

var lineEnding = regexp.MustCompile(`\r\n|\r|\n`)

func openDocument(name string, content []byte) (*document, diag.List) {
	d := &document{newline: "\n"}
	if problems := d.read(name, content); len(problems) > 0 {
		return nil, problems
	}
	var text string
	text, d.encoding = decode(content)
	if d.endings = lineEnding.FindAllString(text, -1); len(d.endings) > 0 {
		d.newline = d.endings[0]
	}
	return d, nil
}

func (d *document) read(name string, content []byte) diag.List {
	f, tree, problems := parse(name, content)
	if len(problems) == 0 {
		d.file, d.tree = f, tree
		d.root, problems = parseYAML(f)
	}
	return problems
}

func (d *document) bytes() []byte {
	var text strings.Builder
	for i, start := range d.file.starts {
		text.WriteString(d.file.slice(start, d.file.lineEnd(start)))
		if i < len(d.endings) {
			text.WriteString(d.endings[i])
		}
	}
	return d.encoding.encode(text.String())
}

// change applies the splices that edit makes, in the order of the file, if they give the data wanted.
func (d *document) change(want value.Value, edit func()) {
	if d.failed {
		return
	}
	d.splices = nil
	edit()
	text, limit := slices.Clone(d.file.text), len(d.file.text)
	for _, s := range slices.Backward(d.splices) {
		if s.from > s.to || s.to > limit {
			d.failed = true
			return
		}
		text, limit = slices.Replace(text, s.from, s.to, []rune(s.text)...), s.from
		// A line that is only added to at its end keeps its own ending.
		first, last := d.file.line(s.from)-1, d.file.line(s.to)-1
		added := slices.Repeat([]string{d.newline}, strings.Count(s.text, "\n"))
		if s.from == s.to && strings.HasPrefix(s.text, "\n") && first < len(d.endings) {
			first, last = first+1, last+1
		}
		d.endings = slices.Replace(d.endings, first, last, added...)
	}
	d.failed = len(d.read(d.file.name, []byte(string(text)))) > 0 || !d.tree.Data().Equal(want)
}

func (d *document) splice(from, to int, text string) {
	d.splices = append(d.splices, splice{from, to, text})
}

// spot is where a value is written.
type spot struct {
	parent *yaml.Node
	index  int // in the parent's Content
}

func (s spot) node() *yaml.Node { return s.parent.Content[s.index] }
func (s spot) key() *yaml.Node  { return s.parent.Content[s.index-1] }

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

// find follows a path through what is written there, and not through aliases or merges.
func (d *document) find(path value.Path) (spot, bool) {
	s := spot{parent: &yaml.Node{Content: []*yaml.Node{d.root}}}
	for _, segment := range path {
		n := s.node()
		s = spot{parent: n, index: -1}
		switch {
		case n == nil:
		case segment.IsIndex && n.Kind == yaml.SequenceNode && segment.Index < len(n.Content):
			s.index = segment.Index
		case !segment.IsIndex && n.Kind == yaml.MappingNode:
			for i := 0; i < len(n.Content); i += 2 {
				if n.Content[i].Value == segment.Key {
					s.index = i + 1
				}
			}
		}
		if s.index < 0 {
			return spot{}, false
		}
	}
	return s, s.node() != nil
}

func (d *document) data(path value.Path) value.Value {
	v, _ := d.tree.Data().At(path)
	return v
}

// start is where a node starts, with its anchor and tag.
func (d *document) start(n *yaml.Node) int { return d.file.offset(n.Line, n.Column) }

func (d *document) end(n *yaml.Node) int {
	f := d.file
	if n.Kind == yaml.ScalarNode {
		return f.origin(n).end()
	}
	if n.Kind == yaml.AliasNode {
		return d.start(n) + 1 + len(n.Value)
	}
	at := f.contentStart(n) + 1
	if len(n.Content) > 0 {
		at = d.end(n.Content[len(n.Content)-1])
		// The map in [key: value] has no braces.
		if !isFlow(n) || d.start(n.Content[0]) <= f.contentStart(n) {
			return at
		}
	}
	for at = f.skipSpace(at); f.char(at) == ','; {
		at = f.skipSpace(at + 1)
	}
	return min(at+1, len(f.text))
}

// lead is where an entry or item starts: at its key, its dash, or in brackets the item itself.
func (d *document) lead(s spot) int {
	switch {
	case s.parent.Kind == yaml.MappingNode:
		return d.start(s.key())
	case isFlow(s.parent):
		return d.start(s.node())
	case s.index == 0:
		return d.file.contentStart(s.parent)
	}
	return d.file.skipSpace(d.end(s.parent.Content[s.index-1]))
}

func (d *document) indentOf(s spot) string {
	at := d.lead(s)
	return strings.Repeat(" ", at-d.file.lineStart(at))
}

func (d *document) opensLine(at int) bool { return d.file.skipInline(d.file.lineStart(at)) == at }

// closesLine reports whether at most a comment follows on the line.
func (d *document) closesLine(at int) bool {
	at = d.file.skipInline(at)
	return at == d.file.lineEnd(at) || d.file.char(at) == '#'
}
