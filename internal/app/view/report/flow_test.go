package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/plan"
)

func TestFlow(t *testing.T) {
	// A step is a sign and an address, or a wait's moment and an address. A bar ends a phase.
	actions := map[string]plan.Action{"+": plan.Create, "~": plan.Update, "-": plan.Delete}
	for name, c := range map[string]struct{ edges, steps, want string }{
		"deletes run against the edges":  {"v.disk>v.boot v.boot>v.power", "-:v.power -:v.boot -:v.disk", "v.power; v.boot<0; v.disk<1"},
		"what has no step is bridged":    {"a.x>a.x_(wait) a.x_(wait)>a.y a.y>a.z", "~:a.x ~:a.z ~:b.q", "a.x; a.z<0; b.q"},
		"a holder is there twice":        {"v.disks>v.power", "~:v.power | -:v.disks[data] | ~:v.power", "v.power; v.disks[data]<0; v.power<1"},
		"deletes follow the changes":     {"", "+:a.x +:a.y -:a.z", "a.x; a.y; a.z<0,1"},
		"no edge leads against a step":   {"a.y>a.x", "+:a.x +:a.y", "a.x; a.y"},
		"a wait holds up its dependents": {"a.x>a.x_(wait) a.x_(wait)>a.y", "+:a.x afterCreate:a.x +:a.y", "a.x; a.x<0; a.y<1"},
		"waits of a component": {
			"z.q>a_(start) a_(start)>a.x a.x>a a>b.y", "+:z.q beforeCreate:a +:a.x afterCreate:a +:b.y", "z.q; a<0; a.x<1; a<2; b.y<3",
		},
		"a wait before a delete":    {"a.x>a.y", "-:a.y beforeDelete:a.x -:a.x", "a.y; a.x<0; a.x<1"},
		"serial instances":          {"", "-:v.serial[a] -:v.serial[b] -:v.free[a] -:v.free[b]", "v.serial[a]; v.serial[b]<0; v.free[a]; v.free[b]"},
		"many instances":            {"a.x>a.y", "+:a.x[1] +:a.x[2] +:a.x[3] +:a.x[4] +:a.y", "a.x[…] ×4; a.y<0"},
		"children and includes":     {"a.db[eu]/x>a.chart", "+:a.db[eu]/x +:a.chart/k8s:core:Pod:p", "a.db[eu]/x; a.chart/k8s:core:Pod:p<0"},
		"a saved plan has no graph": {"", "+:a.x | +:a.y", "a.x; a.y<0"},
	} {
		s := &plan.Stack{Phases: []plan.Phase{{}}}
		if !strings.Contains(name, "no graph") {
			s.Graph = &plan.Graph{Nodes: []plan.Node{{Address: "v.serial", Detail: "serial, deleteEarly"}}}
		}
		for edge := range strings.FieldsSeq(c.edges) {
			from, to, _ := strings.Cut(strings.ReplaceAll(edge, "_", " "), ">")
			s.Graph.Edges = append(s.Graph.Edges, plan.Edge{From: from, To: to})
		}
		for word := range strings.FieldsSeq(c.steps) {
			sign, address, isStep := strings.Cut(word, ":")
			step := plan.Step{Address: address, Action: actions[sign]}
			if step.Action == "" {
				step.Action, step.Wait = plan.Wait, &plan.Pause{Moment: sign}
			}
			if last := &s.Phases[len(s.Phases)-1]; isStep {
				last.Steps = append(last.Steps, step)
			} else {
				s.Phases = append(s.Phases, plan.Phase{})
			}
		}
		got := strings.Join(mapped(flowOf(s)[0].Tasks, func(t Task) string {
			return strings.TrimSuffix(t.Label+"<"+strings.Join(mapped(t.After, func(i int) string { return fmt.Sprint(i) }), ","), "<")
		}), "; ")
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
