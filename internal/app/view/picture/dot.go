package picture

import (
	"fmt"
	"strings"

	"github.com/platc/platc/internal/model/plan"
)

// Graphviz reads backslash escapes and HTML entities in a quoted label.
var dotText = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace

// DOT is the picture for Graphviz.
func (p *Picture) DOT() string {
	var b strings.Builder
	fmt.Fprintf(&b, "digraph platc {\n  label=\"%s\"\n", dotText(p.Title))
	b.WriteString(`  graph [labelloc=t, labeljust=l, rankdir=LR, fontname="Helvetica"]
  node [shape=box, style="rounded,filled", fontname="Helvetica", fontsize=11]
  edge [color="#6e7781", fontname="Helvetica", fontsize=10]
`)
	for i, box := range p.Boxes {
		fmt.Fprintf(&b, "  subgraph cluster_%d {\n    label=\"%s\"\n", i, dotText(box.Title))
		b.WriteString("    graph [style=\"rounded,filled\", color=\"#d0d7de\", fillcolor=\"#f6f8fa\"]\n")
		for _, n := range box.Nodes {
			label, outline := dotText(n.label()), ""
			if n.Caption != "" {
				label += `\n` + dotText(n.Caption)
			}
			if n.Action == plan.Wait {
				outline = `, shape=hexagon, style="dashed,filled"`
			}
			fmt.Fprintf(&b, "    n%d [label=\"%s\", color=%q, fillcolor=%q%s]\n", n.index, label, tints[n.Action].line, tints[n.Action].fill, outline)
		}
		b.WriteString("  }\n")
	}
	for _, e := range p.Edges {
		fmt.Fprintf(&b, "  n%d -> n%d [tooltip=\"%s\"", e.From.index, e.To.index, dotText(e.reasons()))
		if label := e.label(); label != "" {
			fmt.Fprintf(&b, ", label=%q", label)
		}
		if e.waits() {
			fmt.Fprintf(&b, ", style=dashed, color=%q", tints[plan.Wait].line)
		}
		b.WriteString("]\n")
	}
	return b.String() + "}\n"
}

func (e *Edge) reasons() string {
	const most = 4
	var texts []string
	for _, reason := range e.Reasons[:min(most, len(e.Reasons))] {
		if reason.At != "" {
			reason.Text += " at " + reason.At
		}
		texts = append(texts, reason.Text)
	}
	if len(e.Reasons) > most {
		texts = append(texts, "…")
	}
	return strings.Join(texts, "; ")
}
