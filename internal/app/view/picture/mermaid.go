package picture

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/model/plan"
)

// Mermaid refuses to draw more than this, and a diagram cannot raise the limits for itself.
const (
	mermaidEdges = 500
	mermaidSize  = 50000
)

// Mermaid is the picture as a Mermaid flowchart. One that is too large is simplified, and has a node that says so.
func (p *Picture) Mermaid() string {
	const roomForNote = 500
	fits := func(p *Picture) bool {
		return len(p.Edges) <= mermaidEdges && len(p.flowchart()) <= mermaidSize-roomForNote
	}
	if fits(p) {
		return p.flowchart()
	}
	less, note := p.simplified(fits)
	if !fits(less) {
		less, note = &Picture{Title: p.Title}, "Nothing is drawn."
	}
	return less.flowchart() + fmt.Sprintf("  note[\"%s<br>%s<br>%s\"]\n",
		mermaidText(fmt.Sprintf("Mermaid draws at most %d edges and %d characters.", mermaidEdges, mermaidSize)), mermaidText(note),
		mermaidText("The formats dot and text have all "+report.Count(len(p.Nodes), "node")+" and "+report.Count(len(p.Edges), "edge")+"."))
}

func (p *Picture) flowchart() string {
	var b strings.Builder
	fmt.Fprintf(&b, "flowchart LR\n  accTitle: %s\n", mermaidText(p.Title))
	for i, box := range p.Boxes {
		fmt.Fprintf(&b, "  subgraph c%d[\"%s\"]\n    direction LR\n", i, mermaidText(box.Title))
		for _, n := range box.Nodes {
			fmt.Fprintf(&b, "    %s\n", n.mermaid())
		}
		fmt.Fprintf(&b, "  end\n  style c%d fill:#8881,stroke:#888\n", i)
	}
	for _, n := range p.Nodes {
		if n.Kind == "component" {
			fmt.Fprintf(&b, "  %s\n", n.mermaid())
		}
	}
	for _, e := range p.Edges {
		arrow := "-->"
		if e.waits() {
			arrow = "-.->"
		}
		if label := e.label(); label != "" {
			arrow += `|"` + label + `"|`
		}
		fmt.Fprintf(&b, "  n%d %s n%d\n", e.From.index, arrow, e.To.index)
	}
	for _, action := range p.actions() {
		fmt.Fprintf(&b, "  classDef %s fill:%s,stroke:%s,color:#1f2328\n", action, tints[action].fill, tints[action].line)
	}
	return b.String()
}

func (n *Node) mermaid() string {
	label, outline, class := mermaidText(n.label()), `("%s")`, ""
	if n.Caption != "" {
		label += "<br>" + mermaidText(n.Caption)
	}
	if n.Action == plan.Wait {
		outline = `{{"%s"}}`
	}
	if n.Action != plan.Same {
		class = ":::" + string(n.Action)
	}
	return fmt.Sprintf("n%d"+outline+"%s", n.index, label, class)
}

// mermaidText writes all but the plainest characters as entity codes, because Mermaid reads a label
// as Markdown and as HTML, and finds directives and icons anywhere.
func mermaidText(text string) string {
	var b strings.Builder
	inWord := false
	for i, r := range text {
		letter := unicode.IsLetter(r) || unicode.IsDigit(r)
		joins := inWord && (r == '-' || r == '.' && !strings.HasSuffix(text[:i], "www") && !strings.HasPrefix(text[i:], ". "))
		// "direction TB" is a statement even inside quotes.
		statement := unicode.IsSpace(r) && strings.HasSuffix(text[:i], "direction")
		if !statement && (letter || joins || r == ' ' || r == ',' || r > unicode.MaxLatin1) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
		inWord = letter
	}
	// An empty label is a syntax error.
	return cmp.Or(strings.TrimSpace(b.String()), "#32;")
}
