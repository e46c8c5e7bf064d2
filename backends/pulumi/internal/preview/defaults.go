package preview

import (
	"os"

	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/shape"
)

// A new object is sent its schema's defaults, and the record notes that it is to have them from then on.
// Any other, be it adopted, imported or from the first release, is sent only those that it has. The apply follows the plan.
//
// A provider's config gets none. Every provider works without them, as Pulumi's default providers must,
// and one that was sent would outrank the provider's own environment and be stored, logins included.

func (d *dryRun) sendDefaults(goal *program.Goal) {
	if !goal.Resource.Inputs.HasDefaults() {
		return
	}
	defaults := shape.Defaults{Env: os.Getenv}
	switch e := d.state.Live(goal.URN); {
	case e != nil:
		defaults.All, defaults.Had = d.state.Record.Defaults[e.Address], property.Visible(e.Inputs)
	case goal.Import != "":
		defaults.Had = d.learnt.adopted[goal.URN]
	default:
		// In a survey, a default would count against the object that is to be matched.
		defaults.All = d.learnt.survey == nil || goal.Resource.Packaged
	}
	goal.SendDefaults(defaults)
}

// learnAdopted runs the preview again where an adopted object has a default that it was not sent.
func (d *dryRun) learnAdopted() (again bool) {
	for urn, goal := range d.goals {
		_, known := d.learnt.adopted[urn]
		if o := d.outcomes[urn]; !known && o != nil && o.imported != nil && goal.Resource.Inputs.HasDefaults() {
			had := property.Visible(o.imported.New.Inputs)
			filled := shape.Defaults{Had: had, Env: os.Getenv}.Fill(goal.Resource.Inputs, goal.Sent)
			d.learnt.adopted[urn], again = had, again || filled.String() != goal.Sent.String()
		}
	}
	return again
}

// NoteDefaults marks the instances that are sent all defaults, and unmarks the others that the plan reached.
func (r *Result) NoteDefaults(marks map[string]bool) {
	for _, goal := range r.goals {
		if delete(marks, goal.Address.String()); goal.Defaults.All {
			marks[goal.Address.String()] = true
		}
	}
}
