package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A place says where a line of a value stands.
type place struct {
	// parent has the keys, headings and items that enclose the line, and label tells it from the other lines there.
	parent, label string
	// under is parent, and for the first line of an item that is named further down, that item too.
	under string
	// twins counts the earlier lines under the same that read the same.
	twins int
}

var (
	heading = regexp.MustCompile(`^\[.*\]\s*([#;].*)?$`)
	naming  = regexp.MustCompile(`(?i)^"?(name|sid)"?\s*[:=]`)
)

func startsItem(text string) bool {
	return text == "{" || strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "• ") || strings.HasPrefix(text, "[[")
}

// parents gives for each line the index of the one that encloses it, or -1.
// It goes by indentation and by [headings], which covers YAML, JSON, INI and most code.
func parents(lines []string) []int {
	type level struct{ indent, line int }
	open, all := []level{{-2, -1}}, make([]int, len(lines))
	for i, line := range lines {
		text := strings.TrimSpace(line)
		indent := 2 * (len(line) - len(strings.TrimLeft(line, " \t")))
		switch {
		case text == "":
			indent = open[len(open)-1].indent + 1
		case strings.HasPrefix(text, "- "):
			indent++ // YAML lets the items of a list stand at the depth of its key
		case indent == 0 && heading.MatchString(text):
			indent = -1
		}
		depth := len(open)
		for open[depth-1].indent >= indent {
			depth--
		}
		// A comment at the margin ends no block.
		if all[i] = open[depth-1].line; text != "" && text[0] != '#' {
			open = append(open[:depth], level{indent, i})
		}
	}
	return all
}

// documents gives, in a YAML text of several documents, the first name in the document of each line.
func documents(texts []string) []string {
	titles := make([]string, len(texts))
	if len(texts) == 0 || !slices.Contains(texts[1:], "---") {
		return titles
	}
	for start, end := 0, 1; start < len(texts); start, end = end, end+1 {
		for end < len(texts) && texts[end] != "---" {
			end++
		}
		if at := slices.IndexFunc(texts[start:end], naming.MatchString); at >= 0 {
			copy(titles[start:end], slices.Repeat([]string{"--- (" + texts[start+at] + ")"}, end-start))
		}
	}
	return titles
}

// places knows an item of a list by its name, or else by its first line. Its number may be another item's in another stack.
func places(lines []string) []place {
	texts, above := mapped(lines, strings.TrimSpace), parents(lines)
	names := map[int]string{}
	for i, text := range texts {
		item := above[i]
		// The brace that opens a JSON text is no item.
		if item < 0 || !startsItem(texts[item]) || item == 0 && texts[item] == "{" {
			continue
		}
		named := naming.MatchString(cmp.Or(names[item], strings.TrimLeft(texts[item], "-• ")))
		if naming.MatchString(text) && !named || texts[item] == "{" && i == item+1 {
			names[item] = text
		}
	}
	type sibling struct{ under, text string }
	labels, twins := map[sibling]int{}, map[sibling]int{}
	paths, titles, all := map[int]string{}, documents(texts), make([]place, len(lines))
	for i, text := range texts {
		p := place{parent: cmp.Or(paths[above[i]], titles[i]), label: text}
		name := names[i]
		if name != "" {
			key, _ := keyOf(text)
			p.label = key + " (" + name + ")"
		}
		paths[i] = strings.TrimPrefix(p.parent+" › ", " › ") + strings.TrimSuffix(p.label, ":") + ordinal(labels[sibling{p.parent, p.label}])
		if p.under = p.parent; name != "" && text != "{" {
			p.under = paths[i]
		}
		p.twins = twins[sibling{p.under, text}]
		all[i] = p
		labels[sibling{p.parent, p.label}]++
		twins[sibling{p.under, text}]++
	}
	return all
}

func ordinal(earlier int) string {
	if earlier == 0 {
		return ""
	}
	return fmt.Sprintf(" (no. %d)", earlier+1)
}

// keyOf is what a line sets, or the whole line if it is no setting.
func keyOf(line string) (key string, found bool) {
	if end := strings.IndexAny(line, ":="); end >= 0 {
		return strings.TrimSpace(line[:end]), true
	}
	return line, false
}

// settingOf is what a line sets, or empty.
func settingOf(line string) string {
	if key, sets := keyOf(line); sets {
		return key
	}
	return ""
}

// neighbours has the lines among which others are inserted, and how many of those come before each. A rule that is
// added above "deny all" is not the same as one that is added below it, but a line that only one stack has decides nothing.
type neighbours map[neighbour]int

type neighbour struct{ value, parent, label string }

// note adds the lines of one value. inserted has indexes into them.
func (n neighbours) note(value string, lines []place, inserted map[int]bool) {
	grows, passed := map[string]bool{}, map[string]int{}
	for i := range inserted {
		grows[lines[i].parent] = true
	}
	for i, line := range lines {
		// Of lines that read the same, only the first can be told in another stack.
		key := neighbour{value, line.parent, line.label}
		if _, repeated := n[key]; grows[line.parent] && line.label != "" && !repeated {
			n[key] = passed[line.parent]
		}
		if inserted[i] {
			passed[line.parent]++
		}
	}
}

// agree reports whether each line that both have is on the same side of what is inserted.
func (n neighbours) agree(others neighbours) bool {
	for line, own := range n {
		if other, both := others[line]; both && other != own {
			return false
		}
	}
	return true
}
