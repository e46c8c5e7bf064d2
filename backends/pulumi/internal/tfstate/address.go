package tfstate

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Step is a module or a resource, with the key that `count` or `for_each` gave it.
type Step struct {
	Name, Key string
	Keyed     bool
}

// Provider is the configuration of a provider that manages an object.
type Provider struct {
	// Source is its address in a registry, as in registry.opentofu.org/hashicorp/aws. Terraform 0.12 wrote only the last part.
	Source string
	Alias  string
}

// Program is the command of the tool whose registry the source names.
func (p Provider) Program() string {
	if strings.HasPrefix(p.Source, "registry.opentofu.org/") {
		return "tofu"
	}
	return "terraform"
}

// Name is the last part of the source.
func (p Provider) Name() string { return path.Base(p.Source) }

// providerAddress ends in provider["SOURCE"].ALIAS[KEY], or since Terraform 0.12 in provider.NAME.ALIAS.
var providerAddress = regexp.MustCompile(`(?:^|\.)provider(?:\["([^"]+)"\]|\.([\w-]+))(?:\.([^.\[]+))?(?:\[.*\])?$`)

func parseProvider(text string) (Provider, bool) {
	parts := providerAddress.FindStringSubmatch(text)
	if parts == nil {
		return Provider{}, false
	}
	return Provider{Source: parts[1] + parts[2], Alias: parts[3]}, true
}

// parseModules reads module.a["key"].module.b[0], which is empty for the root module.
func parseModules(text string) (steps []Step, ok bool) {
	if text == "" {
		return nil, true
	}
	traversal, problems := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if problems.HasErrors() || traversal.RootName() != "module" {
		return nil, false
	}
	named := false // whether the last `module` has its name
	for _, part := range traversal[1:] {
		switch part := part.(type) {
		case hcl.TraverseAttr:
			if named = !named; named {
				steps = append(steps, Step{Name: part.Name})
			} else if part.Name != "module" {
				return nil, false
			}
		case hcl.TraverseIndex:
			if !named || steps[len(steps)-1].Keyed || part.Key.IsNull() || part.Key.Type() == cty.Bool {
				return nil, false
			}
			last := &steps[len(steps)-1]
			if last.Keyed = true; part.Key.Type() == cty.String {
				last.Key = part.Key.AsString()
			} else {
				last.Key = part.Key.AsBigFloat().Text('f', -1)
			}
		}
	}
	return steps, named
}

func keyOf(key any) (string, bool) {
	switch key := key.(type) {
	case string:
		return key, true
	case json.Number:
		return key.String(), true
	}
	return "", false
}

// keyText writes a key as Terraform's commands take it.
func keyText(key any) string {
	switch key := key.(type) {
	case string:
		return "[" + string(hclwrite.TokensForValue(cty.StringVal(key)).Bytes()) + "]"
	case json.Number:
		return "[" + key.String() + "]"
	}
	return ""
}

// declaration is the address without keys, which is how a state names what an object depends on.
func (o *Object) declaration() string {
	var text strings.Builder
	modules, own := o.Path[:len(o.Path)-1], o.Path[len(o.Path)-1]
	for _, module := range modules {
		text.WriteString("module." + module.Name + ".")
	}
	return text.String() + o.Type + "." + own.Name
}

// link gives each object the instances of the declarations that it needs.
// Within a module that has several instances, it needs only those of its own.
func link(objects []*Object, needs map[*Object][]string) {
	instances := map[string][]*Object{}
	for _, o := range objects {
		instances[o.declaration()] = append(instances[o.declaration()], o)
	}
	for _, o := range objects {
		for _, declaration := range slices.Compact(slices.Sorted(slices.Values(needs[o]))) {
			for _, other := range instances[declaration] {
				if declaration != o.declaration() && !inOtherInstance(o, other) {
					o.DependsOn = append(o.DependsOn, other)
				}
			}
		}
	}
}

func inOtherInstance(a, b *Object) bool {
	for i := 0; i < min(len(a.Path), len(b.Path))-1 && a.Path[i].Name == b.Path[i].Name; i++ {
		if a.Path[i] != b.Path[i] {
			return true
		}
	}
	return false
}
