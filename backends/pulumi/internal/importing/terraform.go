package importing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/backends/pulumi/internal/tfstate"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/words"
)

// readTerraform reads the state of Terraform or OpenTofu, for those of the stack's providers that are Terraform's.
func readTerraform(ctx context.Context, s *stack.Stack, content []byte) (*source, error) {
	if !tfstate.Recognizes(content) {
		return nil, errOtherFormat
	}
	objects, err := tfstate.Read(content)
	if err != nil {
		return nil, err
	}
	mappings, err := mappingsOf(ctx, s)
	if err != nil {
		return nil, err
	}
	found, entries := &source{kinds: map[string]string{}}, map[*tfstate.Object]*entry{}
	for _, o := range objects {
		e := terraformEntry(o)
		entries[o], found.entries = e, append(found.entries, e)
		// Each package that runs the provider has a token of its own for the type, and any of them can take the object.
		var serving *tfstate.Mapping
		for _, name := range slices.Sorted(maps.Keys(mappings)) {
			if token := mappings[name].Token(o.Type); token != "" {
				if found.kinds[token] = o.Type; serving == nil || name == o.Provider.Name() {
					serving = mappings[name]
				}
			}
		}
		if serving == nil {
			e.unfit = "the stack uses no `terraform` provider that has " + o.Type
			continue
		}
		recorded, err := serving.Convert(o)
		if err != nil {
			return nil, err
		}
		e.object = &pkgresource.State{
			Type: tokens.Type(recorded.Token), ID: resource.ID(recorded.ID), Inputs: property.ToMap(recorded.Inputs), Outputs: property.ToMap(recorded.Outputs),
		}
	}
	for o, e := range entries {
		for _, need := range o.DependsOn {
			e.needs = append(e.needs, entries[need])
		}
	}
	found.retire = func(left []*entry) []string { return retireState(objects, left) }
	return found, nil
}

// mappingsOf has one mapping for each name of a package that the bridge serves.
func mappingsOf(ctx context.Context, s *stack.Stack) (map[string]*tfstate.Mapping, error) {
	mappings := map[string]*tfstate.Mapping{}
	for _, a := range slices.SortedFunc(maps.Keys(s.Program.Providers), addr.Compare) {
		pkg := s.Program.Providers[a].Package
		if !s.IsTerraform(a) || mappings[pkg.Name] != nil {
			continue
		}
		data, err := s.Packages.TerraformMapping(ctx, pkg.Request())
		if err == nil {
			mappings[pkg.Name], err = tfstate.ParseMapping(data)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a, err)
		}
	}
	return mappings, nil
}

func terraformEntry(o *tfstate.Object) *entry {
	e := &entry{address: o.Address, origin: o.Lineage + " " + o.Address, provider: cmp.Or(o.Provider.Alias, o.Provider.Name())}
	for i, step := range o.Path {
		if i > 0 {
			e.parents = append(e.parents, e.name)
		}
		e.name = step.Name
		// The innermost key is the object's: a module with for_each becomes resources with forEach.
		if step.Keyed && e.keyed {
			e.parents = append(e.parents, e.key)
		}
		if step.Keyed {
			e.key, e.keyed = step.Key, true
		}
	}
	return e
}

// retireState names a resource in place of its instances where all of them have gone.
func retireState(objects []*tfstate.Object, left []*entry) []string {
	stays := map[string]bool{}
	for _, e := range left {
		stays[e.address] = true
	}
	partly, program := map[string]bool{}, "terraform"
	for _, o := range objects {
		partly[o.Resource] = partly[o.Resource] || stays[o.Address]
		if o.Provider.Program() != "terraform" {
			program = o.Provider.Program()
		}
	}
	var gone []string
	for _, o := range objects {
		switch {
		case !partly[o.Resource]:
			gone = append(gone, words.Shell(o.Resource))
		case !stays[o.Address]:
			gone = append(gone, words.Shell(o.Address))
		}
	}
	return strings.Split(fmt.Sprintf(`The old state still has these objects. Do not run `+"`%[1]s destroy` or `%[1]s apply`"+` on it.
To retire it and destroy nothing, run this in the configuration's folder:
  %[1]s state rm \
    %[2]s
Then take them out of the configuration, or its next apply creates them again.
A state that was pulled to a file has its secrets in plain text: delete that file.`, program, strings.Join(slices.Compact(gone), " \\\n    ")), "\n")
}
