package deploy

import (
	"strings"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
)

// originOf is what a stack remembers of where a param's value came from: GIVEN/DECLARED, two short digests.
// The first is empty for a param that nobody gave.
func originOf(param compiler.Influence) string {
	origin := "/" + plan.Hash(param.Declared)[:8]
	if param.Given != "" {
		origin = plan.Hash(param.Given)[:8] + origin
	}
	return origin
}

func paramAddress(param compiler.Influence) string {
	return addr.Address{Component: param.Component, Name: param.Name, Kind: addr.Param}.String()
}

// isByDefault tells whether a param has changed through its default, and not through the order.
func (q *inquiry) isByDefault(param compiler.Influence) bool {
	was, recorded := q.preview.History.Definitions[paramAddress(param)]
	if !recorded { // as after an apply by the first release
		return param.Given == "" && q.redefined(param.Component)
	}
	wasGiven, wasDeclared, _ := strings.Cut(was, "/")
	given, declared, _ := strings.Cut(originOf(param), "/")
	return given == wasGiven && (given == "" || declared != wasDeclared)
}
