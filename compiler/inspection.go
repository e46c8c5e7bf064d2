package compiler

import (
	"slices"

	"github.com/platc/platc/internal/model/diag"
)

// Inspect holds each component, ordered or not, to the providers' schemas and to the types of its values, on every
// branch. No stack need meet what it finds, so those are warnings unless it is thorough. It loads every schema.
func (c *Catalog) Inspect(thorough bool) diag.List {
	if c.spec.Broken || c.platform.faulty {
		return nil
	}
	var problems diag.List
	for _, d := range c.entries {
		if !d.faulty {
			problems.Add(c.inspect(d)...)
		}
	}
	for i, d := range problems {
		if !d.Warning && !thorough {
			problems[i] = unmet(d)
		}
	}
	return c.Conceal(c.fresh(problems))
}

// inspect is a second rehearsal. The first cannot wait for schemas, since every command begins with it.
func (c *Catalog) inspect(d *definition) diag.List {
	b := c.newRehearsal(d)
	b.evaluation.inspecting, b.evaluation.thorough = true, true
	flattenIncludes(b)
	evaluateKnown(b)
	patched := c.mayBePatched(d)
	return slices.DeleteFunc(b.findings(), func(problem diag.Diagnostic) bool {
		return problem.Code == codeNoStack || problem.Code == codeMissingProperty && patched
	})
}

// mayBePatched reports whether a component that includes this one, at any depth, has patches.
func (c *Catalog) mayBePatched(d *definition) bool {
	return slices.ContainsFunc(c.entries, func(outer *definition) bool {
		return len(outer.allPatches) > 0 && slices.Contains(c.withIncluded(outer)[1:], d)
	})
}

// withIncluded is a component, and then every version of all that it may include.
func (c *Catalog) withIncluded(d *definition) []*definition {
	all := []*definition{d}
	for i := 0; i < len(all); i++ {
		for _, in := range all[i].includes {
			for _, inner := range c.versionsOf(in.Component.Text) {
				if !slices.Contains(all, inner) {
					all = append(all, inner)
				}
			}
		}
	}
	return all
}
