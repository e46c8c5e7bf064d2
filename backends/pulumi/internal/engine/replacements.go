package engine

import (
	"slices"
	"sync"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/providers"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
)

// Replacements spares the embedded engine its search for what a delete-first replacement takes along, where that
// is nothing. The search reads the whole state each time, so replacing n objects would cost n².
//
// For an object that nothing reads, the engine is told to create first. When it is about to, and so has checked the
// new properties and found that they need a replacement, the old object is deleted with the engine's own step:
//
//	engine   check ─▶ diff ─▶ ┐                   ┌ ─▶ create
//	here                      └ barriers ─▶ delete ┘
//
// A program and its Run share one. The zero value is ready.
type Replacements struct {
	mutex  sync.Mutex
	unread map[resource.URN]*replaceable
	// starting keeps many steps from each starting the old object's provider.
	starting sync.Mutex
}

type replaceable struct {
	// barriers are in the sequence of the state.
	barriers []*pkgresource.State
	// asked means that the program has it, and option is what the program says. The provider's wish counts without one.
	asked           bool
	option          *bool
	wished, deleted bool
}

// Option takes a resource's deleteBeforeReplace, which may be nil, and gives the one to register it with.
func (r *Replacements) Option(urn resource.URN, option *bool) *bool {
	r.edit(urn, func(object *replaceable) {
		object.asked, object.option, option = true, option, new(false)
	})
	return option
}

// edit does nothing for an object that is left to the engine.
func (r *Replacements) edit(urn resource.URN, edit func(*replaceable)) {
	if r == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if object := r.unread[urn]; object != nil {
		edit(object)
	}
}

// open finds the objects that only barriers read.
func (r *Replacements) open(snapshot *deploy.Snapshot) {
	if r == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.unread = map[resource.URN]*replaceable{}
	for _, state := range snapshot.Resources {
		if state.Custom && !state.Delete && !state.External && state.ExtensionRef == "" && !providers.IsProviderType(state.Type) {
			r.unread[state.URN] = &replaceable{}
		}
	}
	for _, state := range snapshot.Resources {
		_, dependencies := state.GetAllDependencies()
		for _, on := range dependencies {
			switch object := r.unread[on.URN]; {
			case object == nil || on.Type == pkgresource.ResourceDependency:
			case state.Type == builtin.BarrierType:
				object.barriers = append(object.barriers, state)
			default:
				delete(r.unread, on.URN)
			}
		}
		delete(r.unread, state.ViewOf)
	}
}

// noteDiff takes a provider's wish. Before the program has asked, a diff is only the engine's search for another's sake.
func (r *Replacements) noteDiff(urn resource.URN, deleteFirst bool) {
	r.edit(urn, func(object *replaceable) { object.wished = object.asked && deleteFirst })
}

// before runs the deletes that must precede a step.
func (r *Replacements) before(step deploy.Step, take func(deploy.Step) error) error {
	var doomed []*pkgresource.State
	if step.Op() == deploy.OpCreateReplacement && !awaitsCreate(step.Old()) {
		r.edit(step.URN(), func(object *replaceable) {
			if object.deleted = object.wished; object.option != nil {
				object.deleted = *object.option
			}
			if object.deleted {
				doomed = append([]*pkgresource.State{step.Old()}, object.barriers...)
			}
		})
	}
	for _, old := range slices.Backward(doomed) {
		if awaitsCreate(old) {
			continue
		}
		r.starting.Lock()
		err := startProvider(step.Deployment(), old)
		r.starting.Unlock()
		if err == nil {
			err = take(deploy.NewDeleteReplacementStep(step.Deployment(), map[resource.URN]bool{}, old, true, nil))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// after tells the engine, at the last step of a replacement, that no old object is left for it to delete.
func (r *Replacements) after(step deploy.Step) {
	if step.Op() == deploy.OpReplace {
		r.edit(step.URN(), func(object *replaceable) {
			step.Old().Lock.Lock()
			defer step.Old().Lock.Unlock()
			step.Old().Delete = step.Old().Delete && !object.deleted
		})
	}
}
