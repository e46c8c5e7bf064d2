package workspace

import (
	"slices"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

// judge gives what the policies have against a stack, as far as that shows without its state. Bind leaves that out,
// since a plan can tell more, and --override can lift it.
func judge(p *compiler.Program) diag.List {
	breaches, problems := p.KnownBreaches()
	return append(problems, p.Diagnose(breaches)...)
}

// Edit is a change to one order.
type Edit struct {
	// Before is the platform without it.
	Before *Workspace
	// Name is that of the order.
	Name   string
	Remove bool
}

// CheckEdit gives the mistakes and warnings of a stack after an edit. A policy that the stack broke before is only
// a warning, unless the edit adds to the offenders or leaves its own order among them.
func (w *Workspace) CheckEdit(s addr.Stack, edit Edit) diag.List {
	program, problems := w.Bind(s)
	if program == nil {
		return problems
	}
	type offence struct{ policy, address string }
	offenders, failed := map[offence]int{}, map[diag.Span]bool{}
	if before, _ := edit.Before.Bind(s); before != nil {
		breaches, failures := before.KnownBreaches()
		for _, b := range breaches {
			offenders[offence{b.Policy, b.Address}] = len(b.Orders)
		}
		for _, d := range failures {
			failed[d.At] = true
		}
	}
	breaches, failures := program.KnownBreaches()
	for _, d := range failures {
		d.Warning = d.Warning || edit.Remove && failed[d.At]
		problems.Add(d)
	}
	edited := func(order string) bool { return leadsTo(program, edit.Name, order) }
	var fresh, standing []compiler.Breach
	for _, b := range breaches {
		count, broken := offenders[offence{b.Policy, b.Address}]
		if broken && (edit.Remove || len(b.Orders) <= count && !slices.ContainsFunc(b.Orders, edited)) {
			standing = append(standing, b)
		} else {
			fresh = append(fresh, b)
		}
	}
	problems.Add(program.Diagnose(fresh)...)
	for _, d := range program.Diagnose(standing) {
		d.Warning = true
		problems.Add(d)
	}
	return problems
}

// leadsTo reports whether an order is another, or a bundle that orders it at any depth.
func leadsTo(p *compiler.Program, from, to string) bool {
	reached := map[string]bool{from: true}
	for size := 0; size != len(reached); {
		size = len(reached)
		for _, c := range p.Components {
			if slices.ContainsFunc(c.OrderedBy, func(by compiler.Orderer) bool { return reached[by.Name] }) {
				reached[c.Name] = true
			}
		}
	}
	return reached[to]
}
