package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/pkg/v3/backend"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// replay applies entries to base, and changes neither.
//
// Entries go in the order in which they were appended, not by sequence id: the engine numbers an entry before
// it serialises it, so concurrent steps arrive in any order, but a step starts only after those it needs were appended.
func replay(base apitype.TypedDeployment, entries []apitype.JournalEntry) (result apitype.TypedDeployment, err error) {
	base.Deployment = detachDeployment(base.Deployment)
	if len(entries) == 0 {
		return base, nil
	}
	defer func() {
		// Pulumi's replayer trusts the indexes and references in an entry.
		if failure := recover(); failure != nil {
			err = fmt.Errorf("the journal does not fit its checkpoint: %v", failure)
		}
	}()
	replayer := backend.NewJournalReplayer(base.Deployment)
	// The replayer cannot see such strings inside the secrets of the base.
	byteStrings := slices.Contains(base.Features, "byteString")
	for _, entry := range entries {
		entry.RequiresByteString = entry.RequiresByteString || byteStrings
		if entry.State != nil {
			entry.State = new(detach(*entry.State))
		}
		entry.NewSnapshot = detachDeployment(entry.NewSnapshot)
		if err := replayer.Add(entry); err != nil {
			return result, err
		}
	}
	if result, err = replayer.GenerateDeployment(); err != nil {
		return result, err
	}
	// The replayer takes them from a map.
	slices.SortStableFunc(result.Deployment.PendingOperations, func(a, b apitype.OperationV2) int {
		return cmp.Or(cmp.Compare(a.Resource.URN, b.Resource.URN), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Resource.ID, b.Resource.ID))
	})
	return result, nil
}

// detach copies the parts of a resource that the replayer edits in place. Properties, the bulk, stay shared.
func detach(r apitype.ResourceV3) apitype.ResourceV3 {
	r.Dependencies = slices.Clone(r.Dependencies)
	r.PropertyDependencies = maps.Clone(r.PropertyDependencies)
	for property, urns := range r.PropertyDependencies {
		r.PropertyDependencies[property] = slices.Clone(urns)
	}
	return r
}

func detachDeployment(d *apitype.DeploymentV3) *apitype.DeploymentV3 {
	if d == nil {
		return nil
	}
	own := *d
	own.Resources = slices.Clone(d.Resources)
	for i, r := range own.Resources {
		own.Resources[i] = detach(r)
	}
	return &own
}
