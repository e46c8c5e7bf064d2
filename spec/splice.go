package spec

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/platc/platc/internal/model/value"
)

// set puts a value at a path, and makes the maps on the way.
func (d *document) set(path value.Path, val fragment) {
	d.change(d.tree.Data().With(path, val.data()), func() { d.write(path, val) })
}

// push adds an item to the list at a path. whole is what to write if there is no list yet.
func (d *document) push(path value.Path, item, whole fragment) {
	list := d.data(path)
	if list.Kind() == value.KindString {
		d.set(path, inline(listOf(word(list.Text())).flow))
		list = d.data(path)
	}
	if list.Len() == 0 {
		d.set(path, whole)
		return
	}
	d.change(d.tree.Data().With(path.Nth(list.Len()), item.data()), func() {
		if last, ok := d.find(path.Nth(list.Len() - 1)); ok {
			d.addAfter(last, item.flow, listOf(item).block)
		}
	})
}

// remove takes an entry out of a map or an item out of a list, which stays even if it is then empty.
func (d *document) remove(path value.Path) {
	d.change(d.tree.Data().Without(path), func() {
		s, ok := d.find(path)
		switch {
		case !ok:
		case isFlow(s.parent):
			d.cutFlow(s)
		case len(s.parent.Content) == 1:
			d.empty(path[:len(path)-1], "[]", s)
		case len(s.parent.Content) == 2 && s.parent.Kind == yaml.MappingNode:
			d.empty(path[:len(path)-1], "{}", s)
		default:
			d.cutLines(d.lead(s), d.end(s.node()))
		}
	})
}

// empty removes the only entry or item of the block at path, and writes brackets for it.
func (d *document) empty(path value.Path, brackets string, only spot) {
	if s, ok := d.find(path); ok && s.parent.Kind == yaml.MappingNode {
		at := d.afterColon(s)
		if d.start(s.node()) < d.lead(only) {
			at = d.start(s.node()) + 1 + len(s.node().Anchor)
		}
		d.splice(at, at, " "+brackets)
		d.cutLines(d.lead(only), d.end(only.node()))
	}
}

func (d *document) write(path value.Path, val fragment) {
	if s, ok := d.find(path); ok {
		d.replace(s, val)
		return
	}
	if len(path) == 0 {
		end := len(d.file.text)
		if d.file.lineStart(end) != end {
			d.splice(end, end, "\n")
		}
		d.splice(end, end, strings.Join(val.lines(), "\n")+"\n")
		return
	}
	above, added := path[:len(path)-1], entry(path[len(path)-1].Key, val)
	if s, ok := d.find(above); ok && s.node().Kind == yaml.MappingNode && len(s.node().Content) > 0 {
		d.addAfter(spot{s.node(), len(s.node().Content) - 1}, added.flow, added.lines())
	} else {
		d.write(above, mapOf(added))
	}
}

func (d *document) afterColon(s spot) int { return d.file.skipSpace(d.end(s.key())) + 1 }

func (d *document) replace(s spot, val fragment) {
	f, n := d.file, s.node()
	from, to := d.start(n), d.end(n)
	if s.parent.Kind != yaml.MappingNode {
		text := val.flow
		if !isFlow(s.parent) {
			text = strings.Join(val.lines(), "\n"+strings.Repeat(" ", from-f.lineStart(from)))
		}
		d.splice(from, to, text)
		return
	}
	colon := d.afterColon(s)
	isBlock := val.block != nil && !isFlow(s.parent)
	if isOmitted(n) {
		from, to = colon, colon
	}
	below := f.line(from) > f.line(colon) && !isFlow(s.parent)
	switch {
	case isBlock && !below:
		d.splice(colon, to, "")
		d.addLines(to, d.indentOf(s)+"  ", val.block)
	case isBlock:
		d.splice(f.lineStart(from), to, strings.Join(indented(d.indentOf(s)+"  ", val.block), "\n"))
	case below:
		d.splice(colon, colon, " "+val.flow)
		d.cutLines(from, to)
	case from == colon:
		d.splice(from, to, " "+val.flow)
	case n.Kind == yaml.ScalarNode && n.Style&yaml.TaggedStyle == 0:
		d.splice(f.contentStart(n), to, val.flow)
	default:
		d.splice(from, to, val.flow)
	}
}

// addAfter adds an entry or item after the last one, in the style that is there.
func (d *document) addAfter(last spot, flow string, block []string) {
	f, end := d.file, d.end(last.node())
	if !isFlow(last.parent) {
		// Comments that are indented further are about the entry above them.
		indent := d.indentOf(last)
		for next := f.lineEnd(end) + 1; f.char(f.skipInline(next)) == '#' && f.skipInline(next)-next > len(indent); next = f.lineEnd(end) + 1 {
			end = next
		}
		d.addLines(end, indent, block)
		return
	}
	comma := f.skipInline(end)
	switch onOwnLine := d.opensLine(d.lead(last)); {
	case onOwnLine && f.char(comma) == ',' && d.closesLine(comma+1):
		d.addLines(end, d.indentOf(last), []string{flow + ","})
	case onOwnLine && d.closesLine(end):
		d.splice(end, end, ",")
		d.addLines(end, d.indentOf(last), []string{flow})
	default:
		d.splice(end, end, ", "+flow)
	}
}

// addLines adds lines below the one that holds an offset.
func (d *document) addLines(at int, indent string, lines []string) {
	at = d.file.lineEnd(at)
	d.splice(at, at, "\n"+strings.Join(indented(indent, lines), "\n"))
}

func (d *document) cutLines(from, to int) {
	from, to = d.file.lineStart(from), d.file.lineEnd(to)
	if to < len(d.file.text) {
		d.splice(from, to+1, "")
	} else {
		d.splice(max(from-1, 0), to, "")
	}
}

func (d *document) cutFlow(s spot) {
	f := d.file
	from, to := d.lead(s), d.end(s.node())
	comma := f.skipSpace(to)
	hasComma := f.char(comma) == ','
	if hasComma && f.line(comma) == f.line(to) {
		to = comma + 1
	}
	before := from
	for f.char(before-1) == ' ' {
		before--
	}
	switch {
	case d.opensLine(from) && d.closesLine(to):
		d.cutLines(from, to)
	case hasComma && !d.closesLine(to):
		d.splice(from, f.skipInline(to), "")
	case !hasComma && f.char(before-1) == ',':
		d.splice(before-1, to, "")
	case d.opensLine(from):
		d.splice(from, to, "")
	default:
		d.splice(before, to, "")
	}
	if hasComma && comma >= to {
		d.splice(comma, comma+1, "")
	}
}

// listToMap turns a list of names into a map of empty maps, and keeps the comments among them.
func (d *document) listToMap(path value.Path, names []string) {
	entries := make([]fragment, len(names))
	for i, name := range names {
		entries[i] = entry(name, inline("{}"))
	}
	whole := mapOf(entries...)
	d.change(d.tree.Data().With(path, whole.data()), func() {
		s, ok := d.find(path)
		if !ok || s.node().Kind != yaml.SequenceNode || isFlow(s.node()) && d.file.line(d.start(s.node())) == d.file.line(d.end(s.node())) {
			d.write(path, whole)
			return
		}
		list := s.node()
		if isFlow(list) {
			open := d.file.contentStart(list)
			d.splice(open, open+1, "{")
		}
		for i, item := range list.Content {
			at := spot{list, i}
			text := entries[i].flow
			if !isFlow(list) && d.indentOf(at) == d.indentOf(s) {
				text = "  " + text
			}
			d.splice(d.lead(at), d.end(item), text)
		}
		if isFlow(list) {
			d.splice(d.end(list)-1, d.end(list), "}")
		}
	})
}
