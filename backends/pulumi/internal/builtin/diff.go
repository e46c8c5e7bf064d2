package builtin

import (
	"context"
	"slices"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdkproperty "github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/value"
)

// Diff counts an unknown as changed. An input that only became or ceased to be secret is an update,
// which runs nothing and lets the outputs follow.
func (p *provider) Diff(_ context.Context, req plugin.DiffRequest) (plugin.DiffResponse, error) {
	kind, err := typeOf(req.URN.Type())
	if err != nil {
		return plugin.DiffResponse{}, err
	}
	op := operation{
		provider: p, id: req.ID, outputs: property.FromEngine(req.OldOutputs), ignored: req.IgnoreChanges,
		old:    kind.withDefaults(property.FromEngine(req.OldInputs)),
		inputs: kind.withDefaults(ignoring(req.IgnoreChanges, req.OldInputs, req.NewInputs)),
	}
	result := plugin.DiffResult{Changes: plugin.DiffNone, DetailedDiff: map[string]plugin.PropertyDiff{}}
	for _, input := range allKeys(op.old, op.inputs) {
		found := differences(resource.PropertyPath{input}, op.old.Get(input), op.inputs.Get(input))
		if len(found) == 0 || input == SecretOutputsKey {
			continue
		}
		result.Changes = plugin.DiffSome
		result.ChangedKeys = append(result.ChangedKeys, resource.PropertyKey(input))
		replace := op.changed(input) && kind.replaces(op, input)
		if replace {
			result.ReplaceKeys = append(result.ReplaceKeys, resource.PropertyKey(input))
		}
		for _, one := range found {
			if replace && !one.onlySecrecy {
				one.kind = one.kind.AsReplace()
			}
			result.DetailedDiff[one.path.String()] = plugin.PropertyDiff{Kind: one.kind, InputDiff: true}
		}
	}
	if op.unsettled() {
		result.Changes = plugin.DiffSome
	}
	for _, one := range op.drift() {
		result.Changes = plugin.DiffSome
		result.DetailedDiff[one.path.String()] = plugin.PropertyDiff{Kind: one.kind}
	}
	// This is said for an update too, because replaceOnChanges can make a replacement of it.
	result.DeleteBeforeReplace = kind.deletesFirst(op)
	return result, nil
}

// ignoring gives the new inputs with the old values at the ignored paths. The engine does that itself before a Check,
// but not when it asks whether a dependent must be replaced too. A path that fits neither side ignores nothing.
func ignoring(paths []string, old, inputs sdkproperty.Map) value.Value {
	if len(paths) == 0 {
		return property.FromEngine(inputs)
	}
	before, after := resource.ToResourcePropertyMap(old), resource.ToResourcePropertyMap(inputs)
	property.Keep(paths, before, after)
	return property.FromMap(after)
}

// changed reports whether any of these inputs differs in more than secrecy.
func (op operation) changed(inputs ...string) bool {
	return slices.ContainsFunc(inputs, func(input string) bool {
		return slices.ContainsFunc(differences(nil, op.old.Get(input), op.inputs.Get(input)),
			func(one difference) bool { return !one.onlySecrecy })
	})
}

type difference struct {
	path        resource.PropertyPath
	kind        plugin.DiffKind
	onlySecrecy bool
}

func differences(path resource.PropertyPath, before, after value.Value) []difference {
	var found []difference
	step := func(segment any, before, after value.Value) {
		found = append(found, differences(append(slices.Clip(path), segment), before, after)...)
	}
	switch kind := before.Kind(); {
	case before.IsNull() && after.IsNull():
	case before.IsNull():
		return []difference{{path: path, kind: plugin.DiffAdd}}
	case after.IsNull():
		return []difference{{path: path, kind: plugin.DiffDelete}}
	case kind == value.KindMap && after.Kind() == kind:
		for _, key := range allKeys(before, after) {
			step(key, before.Get(key), after.Get(key))
		}
	case kind == value.KindList && after.Kind() == kind && before.Len() == after.Len():
		for i := range before.Len() {
			step(i, before.Item(i), after.Item(i))
		}
	case !before.Equal(after) || !before.Get("id").Equal(after.Get("id")):
		// A reference changes when its resource is replaced.
		return []difference{{path: path, kind: plugin.DiffUpdate}}
	case before.IsSecret() != after.IsSecret():
		return []difference{{path: path, kind: plugin.DiffUpdate, onlySecrecy: true}}
	}
	if len(found) > 0 && (before.IsSecret() || after.IsSecret()) {
		// The keys of a secret map are secret too, so the path stops here.
		onlySecrecy := !slices.ContainsFunc(found, func(one difference) bool { return !one.onlySecrecy })
		return []difference{{path: path, kind: plugin.DiffUpdate, onlySecrecy: onlySecrecy}}
	}
	return found
}

func allKeys(before, after value.Value) []string {
	keys := append(before.Keys(), after.Keys()...)
	slices.Sort(keys)
	return slices.Compact(keys)
}
