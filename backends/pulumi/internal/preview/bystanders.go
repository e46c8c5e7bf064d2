package preview

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/words"
)

// A delete can reach further than its own object. The engine knows nothing of that, so the plan looks for
// the bystanders, says so, and has the apply read them back:
//
//	a Namespace or a CRD    surely takes what is in it, or of its kind
//	a Helm release          takes what it has installed
//	any other object        may take what depends on it, as a database does its schemas,
//	                        or undo a new one of its type, as a grant does another on the same table

func (f *findings) findBystanders() {
	var deletes []*change.Change
	for _, c := range f.found.Steps {
		if c.Object != change.None && !c.Retained && (c.Action == plan.Delete || c.Action == plan.Replace) {
			deletes = append(deletes, c)
		}
	}
	f.reviewContents(deletes)
	f.reviewInstalled()
	f.suspectDependents(deletes)
	f.suspectSuccessors(deletes)
}

const approveHelp = "approve this plan at the prompt or with --approve"

// reviewContents is for the objects that the plan keeps or retains, and that Kubernetes will delete with another.
func (f *findings) reviewContents(deletes []*change.Change) {
	var inv *stack.Inventory
	var kept map[*outcome]rules.Object
	for _, c := range deletes {
		old := entryOf(f.state, c)
		if !rules.HoldsOthers(string(old.Type)) {
			continue
		}
		if inv == nil {
			inv = f.run.inventory()
			kept = f.run.kept(inv)
		}
		var addresses []string
		level, help := plan.Review, "keep "+c.Address+" too, as with `retainOnDelete: true`"
		for o, object := range kept {
			// What is created follows a replacement that deletes first.
			if !inv.Objects[old].Contains(object) || c.DeleteFirst && o.creates() {
				continue
			}
			if addresses = append(addresses, o.place.Address); o.last.New.Protect && !o.creates() {
				level = plan.Refusal
			}
			f.learnt.suspects[o.last.URN] = Suspicion{Address: o.place.Address, Of: c.Address, Tie: Dependent}
		}
		deleted := func(e *ledger.Entry) bool { return f.run.ends(e) && !e.RetainOnDelete }
		for _, e := range inv.Entries {
			if f.run.ends(e) && e.RetainOnDelete && inv.Objects[old].Contains(inv.Objects[e]) && !slices.ContainsFunc(inv.Twins(e), deleted) {
				addresses = append(addresses, e.Address)
			}
		}
		if level == plan.Review {
			help += "; or, if they are meant to go, " + approveHelp
		} else {
			help += ": one of them is protected"
		}
		if slices.Sort(addresses); len(addresses) > 0 {
			f.learnt.notice(level, kindIdentity, c.Address, help,
				"Kubernetes would delete with %s the objects of %s, which the plan keeps or retains", c.Address, words.Few(slices.Compact(addresses), 5))
		}
	}
}

// reviewInstalled is for an object that a Helm release has installed, and that another address has or is about to take.
// No entry stands for the release's claim to it, so none can be moved, and Helm deletes what it no longer installs.
func (f *findings) reviewInstalled() {
	var inv *stack.Inventory
	var others *rules.Index[*outcome]
	for _, c := range f.found.Steps {
		release := entryOf(f.state, c)
		if release == nil || release.Type != shape.ReleaseToken || c.Retained {
			continue
		}
		if inv == nil {
			inv, others = f.run.inventory(), rules.NewIndex[*outcome](f.stack.Aliases)
			for o, object := range f.run.kept(inv) {
				others.Add(o, object)
			}
		}
		var addresses []string
		for _, object := range inv.Objects[release].Installed() {
			for _, o := range others.Same(nil, object) {
				f.learnt.suspects[o.last.URN] = Suspicion{Address: o.place.Address, Of: c.Address, Tie: Installed}
				if c.Action != plan.Update || f.state.Existing(o.last.URN) == nil {
					addresses = append(addresses, o.place.Address)
				}
			}
		}
		if slices.Sort(addresses); len(addresses) > 0 {
			f.learnt.notice(plan.Review, kindChart, c.Address, "to keep them, only forget the release, with `when: false` and `retainOnDelete: true`; "+
				"or first apply a chart that annotates them with `helm.sh/resource-policy: keep`, and then approve this plan at the prompt or with --approve",
				"the %s of %s may delete the objects of %s, which that release has installed", c.Action, c.Address, words.Few(addresses, 5))
		}
	}
}

// suspectDependents names the objects that outlive one of the same package's that they have depended on, at any distance.
func (f *findings) suspectDependents(deletes []*change.Change) {
	deletes = slices.DeleteFunc(slices.Clone(deletes), func(c *change.Change) bool { return !mayGoUnasked(entryOf(f.state, c)) })
	if len(deletes) == 0 {
		return
	}
	dependents := map[int][]int{}
	for i, object := range f.preview.Order.Objects {
		for _, needed := range object.DependsOn {
			dependents[needed] = append(dependents[needed], i)
		}
	}
	// The instances of a resource often have the same dependents, which are then followed only once.
	verdicts := map[string]outlivers{}
	for _, c := range deletes {
		direct := slices.DeleteFunc(slices.Clone(dependents[c.Object]), func(i int) bool { return f.letsGo(c, i) })
		key := fmt.Sprint(entryOf(f.state, c).Type.Package(), c.DeleteFirst, direct)
		verdict, known := verdicts[key]
		if !known {
			verdict = f.suspect(c, f.outliving(c, direct, dependents))
			verdicts[key] = verdict
		}
		level, help := plan.Warning, "platc reads back those that stay, and plans to create again what is gone; what was stored in them is then lost"
		if verdict.protected {
			level, help = plan.Review, help+". One of them is protected, so "+approveHelp
		}
		if verdict.names != "" {
			f.learnt.notice(level, kindIdentity, c.Address, help,
				"the object of %s is deleted, and its service may drop what has depended on it: %s", c.Address, verdict.names)
		}
	}
}

// outlivers sums up the objects that outlive a deleted one. protected means that a protected one stays in the stack.
type outlivers struct {
	names     string
	protected bool
}

// suspect has those of the entries read back that stay in the stack.
func (f *findings) suspect(c *change.Change, entries []*ledger.Entry) (found outlivers) {
	var addresses []string
	for _, e := range entries {
		if addresses = append(addresses, e.Address); !f.run.ends(e) {
			f.learnt.suspects[e.URN] = cmp.Or(f.learnt.suspects[e.URN], Suspicion{Address: e.Address, Of: c.Address, Tie: Dependent})
			found.protected = found.protected || e.Protect
		}
	}
	if slices.Sort(addresses); len(addresses) > 0 {
		found.names = words.Few(addresses, 5)
	}
	return found
}

// outliving follows the recorded dependents of a deleted object, from the direct ones on, as far as one that lets go.
func (f *findings) outliving(c *change.Change, direct []int, dependents map[int][]int) (found []*ledger.Entry) {
	pkg, seen := entryOf(f.state, c).Type.Package(), map[int]bool{}
	for queue := direct; len(queue) > 0; queue = queue[1:] {
		i := queue[0]
		if seen[i] || f.letsGo(c, i) {
			continue
		}
		seen[i] = true
		if e := f.realAt(i); e != nil && e.Type.Package() == pkg {
			found = append(found, e)
		}
		queue = append(queue, dependents[i]...)
	}
	return found
}

// letsGo reports whether a dependent of a deleted object is deleted itself, or is updated before that delete.
func (f *findings) letsGo(c *change.Change, dependent int) bool {
	e := f.realAt(dependent)
	if e == nil {
		return false
	}
	o := f.run.outcomes[e.URN]
	return f.run.ends(e) && !e.RetainOnDelete || !c.DeleteFirst && o.registered() && o.last.Action() == plan.Update
}

// realAt is the entry of one of the scheduler's objects, or nil if that is not real. Past the entries are those that stand for groups.
func (f *findings) realAt(object int) *ledger.Entry {
	if object < len(f.state.Entries) && f.state.Entries[object].IsReal() {
		return f.state.Entries[object]
	}
	return nil
}

// suspectSuccessors has the new objects of a type read back, if an old one of that type is removed. A resource that is
// renamed and edited at once has another id, yet the two may overlap, and the delete comes last.
func (f *findings) suspectSuccessors(deletes []*change.Change) {
	removed := map[string]string{}
	for _, c := range deletes {
		if c.Action == plan.Delete && !c.Has(change.Superseded) && mayGoUnasked(entryOf(f.state, c)) {
			removed[c.Type] = c.Address
		}
	}
	for _, c := range f.found.Steps {
		if of, ok := removed[c.Type]; ok && (c.Action == plan.Create || c.Action == plan.Replace) {
			f.learnt.suspects[URN(c)] = Suspicion{Address: c.Address, Of: of, Tie: Successor}
		}
	}
}
