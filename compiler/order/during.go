package order

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
)

// window is the time for which one holder is held, from the vertex open to the vertex close.
type window struct {
	open, close int
	triggers    []int
	// inherited marks a window that an earlier apply left open. Unless it has triggers, its open is none.
	inherited bool
}

// holdDuring wraps the steps that a `during` names, its triggers, in a window. A VM that must be stopped while
// a disk is deleted is the holder, and the delete is the trigger:
//
//	hold vm ─▶ delete disk ─▶ pass vm                            the VM's own update restores it
//	hold vm ─▶ pass vm ─▶ delete disk ─▶ restore vm              where the update has to come first
func holdDuring(b *builder) {
	byHolder := map[addr.Address][]int{}
	holders, held := slices.Clone(b.Held), map[addr.Address]bool{}
	for _, holder := range b.Held {
		held[holder] = true
	}
	for i, d := range b.Durings {
		byHolder[d.Holder] = append(byHolder[d.Holder], i)
		holders = append(holders, d.Holder)
	}
	slices.SortFunc(holders, addr.Compare)
	for _, holder := range slices.Compact(holders) {
		step := Step{Kind: Hold, Address: holder.String(), Owner: holder, Action: plan.Update}
		at := b.Rules[holder.Node()].At
		var triggers []int
		var reasons []string
		for _, i := range byHolder[holder] {
			if found, why := b.triggers(b.Durings[i]); len(found) > 0 {
				step.Durings = append(step.Durings, i)
				triggers, reasons = append(triggers, found...), append(reasons, why...)
				at = cmp.Or(b.Durings[i].At, at)
			}
		}
		if len(triggers) > 0 {
			slices.Sort(reasons)
			step.Reason = "while " + strings.Join(slices.Compact(reasons), " and ")
			open := b.openWindow(step, triggers, at)
			b.windows = append(b.windows, window{open, b.closeWindow(holder, "restored", triggers, at), triggers, held[holder]})
		} else if held[holder] {
			b.windows = append(b.windows, window{open: none, close: b.closeWindow(holder, leftHeld, nil, at), inherited: true})
		}
	}
	for _, object := range b.Released {
		b.release(b.changeOf[object])
	}
}

const leftHeld = "restored: an earlier apply left it held"

// release restores a holder before it is removed, and before another object takes its address.
func (b *builder) release(i int) {
	holder := b.Changes[i].Owner
	step := Step{Kind: Restore, Address: holder.String(), Owner: holder, Action: plan.Update, Reason: leftHeld, Changes: []int{i}}
	restore := b.add(vertex{run: holding, label: "restore " + step.Address, owner: holder, steps: []Step{step}})
	b.windows = append(b.windows, window{open: none, close: restore, inherited: true})
	for _, v := range b.deletions(i) {
		b.link(restore, v, graph.During, b.at(i), binding)
	}
	if v, ok := b.passes[holder]; ok {
		b.link(restore, v, graph.During, b.at(i), binding)
	}
}

// openWindow holds a holder before its triggers, and puts its own change after them where it can.
func (b *builder) openWindow(step Step, triggers []int, at diag.Span) (open int) {
	holder := step.Owner
	open = b.add(vertex{run: holding, label: "hold " + step.Address, owner: holder, steps: []Step{step}})
	for _, v := range triggers {
		b.link(open, v, graph.During, at, binding)
	}
	if b.Deferred[holder.Node()] || b.onlyRestored(holder) {
		return open
	}
	pass := b.pass(holder)
	b.link(open, pass, graph.During, at, binding)
	for _, i := range b.byNode[holder.Node()] {
		if c := b.Changes[i]; c.Owner == holder && c.Action == plan.Replace {
			for _, v := range b.deletions(i) {
				b.link(open, v, graph.During, at, binding)
			}
		}
	}
	for _, v := range triggers {
		b.linkExtra(v, pass, graph.During, at, merging, func() bool { return b.splitTrigger(step, v) || b.splitHolder(holder) || choose(b.apart, holder) })
	}
	return open
}

// onlyRestored reports whether a holder is restored apart, and has no change of its own. The program then
// passes it as it does any resource that stays the same, so what depends on it need not wait for the hold.
func (b *builder) onlyRestored(holder addr.Address) bool {
	_, changes := b.passes[holder]
	_, late := b.lates[holder]
	return b.apart[holder] && !changes && !late
}

// splitTrigger splits the replacements whose delete at v sets off the hold, so that their create can follow the holder.
func (b *builder) splitTrigger(hold Step, v int) (can bool) {
	for _, rule := range hold.Durings {
		for _, node := range b.Durings[rule].Delete {
			for _, i := range b.byNode[node] {
				if b.removals[i] == none && b.canSplit(i) && !b.Rules[node].Rolling && slices.Contains(b.deletions(i), v) {
					b.split[i], can = true, true
				}
			}
		}
	}
	return can
}

// splitHolder splits a holder's replacement where its delete sets off another hold, which may be what makes it wait.
func (b *builder) splitHolder(holder addr.Address) bool {
	named := slices.ContainsFunc(b.Durings, func(d During) bool { return slices.Contains(d.Delete, holder.Node()) })
	return named && slices.ContainsFunc(b.byNode[holder.Node()], func(i int) bool {
		if b.Changes[i].Owner != holder || b.removals[i] != none || !b.canSplit(i) {
			return false
		}
		b.split[i] = true
		return true
	})
}

// closeWindow adds the restore. Where the holder is registered after all its triggers, that registration
// restores it. Otherwise it stays held, and is restored apart, before those of its dependents that can wait.
func (b *builder) closeWindow(holder addr.Address, reason string, triggers []int, at diag.Span) (restore int) {
	step := Step{Kind: Restore, Address: holder.String(), Owner: holder, Action: plan.Update, Reason: reason}
	runs := !b.Deferred[holder.Node()]
	if runs && !b.apart[holder] {
		pass := &b.vertices[b.pass(holder)]
		if own := slices.IndexFunc(pass.steps, func(s Step) bool { return s.Kind == Apply && s.Address == step.Address }); own >= 0 {
			pass.steps[own].Kind, pass.steps[own].Reason = Restore, reason
		} else {
			pass.steps = append(pass.steps, step)
		}
		return b.pass(holder)
	}
	restore = b.add(vertex{run: holding, label: "restore " + step.Address, owner: holder, steps: []Step{step}})
	for _, v := range triggers {
		b.link(v, restore, graph.During, at, binding)
	}
	if !runs {
		return restore
	}
	if b.onlyRestored(holder) {
		b.link(b.nodes[holder.Node()].start, restore, graph.During, at, binding)
	} else {
		b.link(b.pass(holder), restore, graph.During, at, binding)
	}
	for _, node := range slices.SortedFunc(maps.Keys(b.Graph.Descendants(holder.Node())), addr.Compare) {
		for _, i := range b.byNode[node] {
			if c := b.Changes[i]; c.Action != plan.Delete {
				b.link(restore, b.pass(c.Owner), graph.During, at, resuming)
			}
		}
	}
	return restore
}

// triggers finds the vertices of the steps that the rule names.
func (b *builder) triggers(d During) (vertices []int, reasons []string) {
	note := func(nodes []addr.Address, verb string, find func(i int, c Change) []int, late bool) {
		for _, node := range nodes {
			if node == d.Holder.Node() {
				continue
			}
			known := len(vertices)
			for _, i := range b.byNode[node] {
				vertices = append(vertices, find(i, b.Changes[i])...)
			}
			if late {
				vertices = append(vertices, b.lateOf[node]...)
			}
			if len(vertices) > known {
				reasons = append(reasons, node.String()+" is "+verb)
			}
		}
	}
	passIf := func(test func(Change) bool) func(int, Change) []int {
		return func(_ int, c Change) []int {
			if test(c) {
				return []int{b.pass(c.Owner)}
			}
			return nil
		}
	}
	note(d.Create, "created", passIf(func(c Change) bool { return c.Action != plan.Update && c.Action != plan.Delete }), false)
	// An uncertain replacement may turn out to be an update.
	note(d.Update, "updated", passIf(func(c Change) bool { return c.Action == plan.Update || c.Uncertain }), true)
	note(d.Delete, "deleted", func(i int, _ Change) []int { return b.latestDeletions(i) }, false)
	slices.Sort(vertices)
	return slices.Compact(vertices), reasons
}
