package fleet

import (
	"context"
	"fmt"
	"slices"

	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/words"
)

// namedReaders is how many stacks a notice names before it counts the rest.
const namedReaders = 20

// census is every stack in the platform's stores. It is taken only when something is removed.
type census struct {
	stacks []Stored
	// unlisted says why there may be more.
	unlisted error
}

// readerNotices refuse a plan of t that removes components whose outputs another deployed stack still reads.
// A rename is let through: the objects stay, and readers cannot follow before the component has its new name.
func (r *Run) readerNotices(ctx context.Context, t Target, removed []string) (notices []plan.Notice) {
	if len(removed) == 0 {
		return nil
	}
	all := r.census.get(func() (c census) {
		c.stacks, c.unlisted = r.Status(ctx, nil)
		return c
	})
	// readers are by the component that they read, or under "" where they count against the whole stack.
	// doubts are the stacks whose state cannot be read, and whose spec does not read t.
	readers, doubts := map[string][]string{}, []string(nil)
	for _, other := range all.stacks {
		components, reads := r.readBy(other, t)
		switch {
		case other.Target == t, !reads && other.Err == nil, r.leavesBefore(ctx, other.Target, t):
		case other.Err != nil && !r.declaresRead(other, t):
			doubts = append(doubts, other.String())
		case other.Err != nil:
			readers[""] = append(readers[""], other.String()+" (whose state cannot be read)")
		case r.options.Destroy:
			readers[""] = append(readers[""], other.String())
		default:
			for _, component := range components {
				readers[component] = append(readers[component], other.String())
			}
		}
	}
	for _, component := range append([]string{""}, removed...) {
		if names := readers[component]; len(names) > 0 {
			notices = append(notices, r.stillRead(t, component, names))
		}
	}
	doubt := plan.Notice{Level: plan.Warning, Kind: "readers", Help: "`platc status` says why"}
	if len(doubts) > 0 {
		doubt.Message = "the state of " + words.Few(doubts, namedReaders) + " cannot be read, so it is not known whether that still reads what is removed"
		notices = append(notices, doubt)
	} else if all.unlisted != nil {
		doubt.Message = "not every state store can be listed, so a stack that still reads what is removed may have been missed"
		notices = append(notices, doubt)
	}
	return notices
}

func (r *Run) stillRead(t Target, component string, readers []string) plan.Notice {
	notice := plan.Notice{Level: plan.Refusal, Kind: "readers", Address: component}
	if component == "" {
		notice.Message = fmt.Sprintf("%s is still read by %s", t.Stack, words.Few(readers, namedReaders))
	} else {
		notice.Message = fmt.Sprintf("%s would be removed, but its outputs are still read by %s", component, words.Few(readers, namedReaders))
	}
	notice.Help = "first apply those stacks without the lookup, or destroy them"
	if r.options.Destroy {
		notice.Help = "destroy those stacks in the same command, or first apply them without the lookup"
	}
	return notice
}

// readBy gives the components of t that other has recorded reading.
func (r *Run) readBy(other Stored, t Target) (components []string, reads bool) {
	recorded := other.Status.History.Reads
	components, reads = recorded[t.String()]
	// A reader that was last applied before t's user was renamed has the old name, which the project keeps.
	if !reads && r.Workspace.User(t.Project) == nil {
		components, reads = recorded[t.Project+"/"+t.Stage]
	}
	return components, reads
}

// leavesBefore reports whether the reader is destroyed, or stops reading, before t's turn. Should that fail, t is skipped.
// A member that goes on reading t comes after it.
func (r *Run) leavesBefore(ctx context.Context, reader, t Target) bool {
	m := r.byStack[reader.Stack]
	return m != nil && m.Target == reader && r.rollout(ctx).HasEdge(reader.Stack, t.Stack)
}

// declaresRead reports whether other's spec reads t. It stands in where other's state cannot be read.
func (r *Run) declaresRead(other Stored, t Target) bool {
	if other.Orphan {
		return false
	}
	program, _ := r.Workspace.Bind(other.Stack)
	return program != nil && slices.Contains(program.Reads, t.Stack)
}
