package state

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// CheckURNs comes before a deployment is decoded, because Pulumi panics at a URN that it cannot take apart.
func CheckURNs(d *apitype.DeploymentV3) error {
	for i, r := range d.Resources {
		if err := checkURNs(r); err != nil {
			return fmt.Errorf("resource %d %w", i+1, err)
		}
	}
	for i, op := range d.PendingOperations {
		if err := checkURNs(op.Resource); err != nil {
			return fmt.Errorf("pending operation %d %w", i+1, err)
		}
	}
	return nil
}

func checkURNs(r apitype.ResourceV3) error {
	// A provider is named by its URN and its id.
	provider := r.Provider
	if at := strings.LastIndex(provider, resource.URNNameDelimiter); at > 0 {
		provider = provider[:at]
	}
	all := slices.Concat([]resource.URN{r.URN, r.Parent, r.DeletedWith, r.ViewOf, resource.URN(provider)}, r.Dependencies, r.ReplaceWith)
	for _, property := range slices.Sorted(maps.Keys(r.PropertyDependencies)) {
		all = append(all, r.PropertyDependencies[property]...)
	}
	for i, urn := range all {
		if !urn.IsValid() && (urn != "" || i == 0) {
			return fmt.Errorf("has a URN that is not one: %q", urn)
		}
	}
	return nil
}
