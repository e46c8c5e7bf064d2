package picture

import (
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/plan"
)

func TestOnlyImpliedEdgesAreLeftOut(t *testing.T) {
	for edges, want := range map[string]string{
		"ab bc ac":        "ab bc",
		"ab bc ac:during": "ab bc ac",
		"ab:during bc ac": "ab bc ac",
		"ab ac bc cb":     "ac bc cb",
	} {
		var g plan.Graph
		for edge := range strings.FieldsSeq(edges) {
			g.Edges = append(g.Edges, plan.Edge{From: edge[:1], To: edge[1:2], Reason: strings.TrimPrefix(edge[2:], ":")})
		}
		var got []string
		for _, e := range New("", &g).withoutImplied().Edges {
			got = append(got, e.From.Address+e.To.Address)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", edges, got, want)
		}
	}
}
