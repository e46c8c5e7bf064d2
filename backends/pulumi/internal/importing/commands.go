package importing

import (
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
)

// checkCommand refuses a command whose object another one seems to manage, and would delete. Commands have no identity,
// so this goes by what they print. Less is enough where the other is about to be deleted, as after a rename.
func (r *run) checkCommand(inv *stack.Inventory, e *ledger.Entry, changes map[string]*change.Change) {
	if e.Type != shape.CommandToken || !stack.CanBeRead(e) {
		return
	}
	found := stack.ObjectOf(e.State, rules.Site{})
	id := found.Outputs.Get("stdout")
	_, perhaps := inv.Adopted(id.Text(), found)
	for _, other := range perhaps {
		known, c := stack.ObjectOf(other.State, rules.Site{}), changes[other.Address]
		alike := known.Outputs.Get("stdout").Text() == id.Text() && known.Outputs.Get("json").Equal(found.Outputs.Get("json")) &&
			known.Inputs.Get("read").Equal(found.Inputs.Get("read"))
		if other != e && (alike || c != nil && c.Action == plan.Delete) {
			r.refuse("one object has one address: use `movedFrom` to give it another. If these are two objects, take this one over with `adopt`",
				"%s may be the object that %s manages", r.subject(e), other.Address)
			return
		}
	}
}
