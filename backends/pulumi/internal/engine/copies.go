package engine

import (
	"context"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	sdkproperty "github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/value"
)

// absentCopies is for an asset under ignoreChanges. The engine sends the recorded one, whose copy only the machine
// of that apply has. The provider gets its hash alone, which is how Pulumi sends any asset that is not to be read.
type absentCopies struct {
	plugin.Provider
	root string
}

func (p absentCopies) Check(ctx context.Context, r plugin.CheckRequest) (plugin.CheckResponse, error) {
	whole := map[string]value.Value{}
	r.NewInputs = p.elided(r.NewInputs, whole)
	response, err := p.Provider.Check(ctx, r)
	if len(whole) > 0 {
		response.Properties = eachAsset(response.Properties, func(asset value.Value) value.Value {
			if was, ok := whole[asset.Get("hash").Text()]; ok && asset.Get("path").IsNull() {
				return was.Marked(asset.Marks())
			}
			return asset
		})
	}
	return response, err
}

func (p absentCopies) Update(ctx context.Context, r plugin.UpdateRequest) (plugin.UpdateResponse, error) {
	r.NewInputs = p.elided(r.NewInputs, map[string]value.Value{})
	return p.Provider.Update(ctx, r)
}

// elided notes in whole, by hash, each asset that it has left the content out of.
func (p absentCopies) elided(inputs sdkproperty.Map, whole map[string]value.Value) sdkproperty.Map {
	if !holdsAsset(sdkproperty.New(inputs)) {
		return inputs
	}
	rewritten := eachAsset(inputs, func(asset value.Value) value.Value {
		if !asset.Holds(p.isAbsent) {
			return asset
		}
		whole[asset.Get("hash").Text()] = asset
		return asset.Without(value.Path{{Key: "path"}}).Without(value.Path{{Key: "assets"}})
	})
	if len(whole) == 0 {
		return inputs
	}
	return rewritten
}

func (p absentCopies) isAbsent(v value.Value) bool {
	if _, copied := v.CopiedFrom(); !copied || !v.IsAssetOrArchive() {
		return false
	}
	_, err := os.Stat(filepath.Join(p.root, v.Get("path").Text()))
	return err != nil
}

func holdsAsset(v sdkproperty.Value) (holds bool) {
	switch {
	case v.IsArray():
		for _, item := range v.AsArray().All() {
			holds = holds || holdsAsset(item)
		}
	case v.IsMap():
		for _, field := range v.AsMap().All() {
			holds = holds || holdsAsset(field)
		}
	}
	return holds || v.IsAsset() || v.IsArchive()
}

// eachAsset changes the assets and archives that are not inside another.
func eachAsset(properties sdkproperty.Map, change func(value.Value) value.Value) sdkproperty.Map {
	var visit func(value.Segment, value.Value) value.Value
	visit = func(_ value.Segment, part value.Value) value.Value {
		if part.IsAssetOrArchive() {
			return change(part)
		}
		return part.Rebuilt(visit)
	}
	return property.ToEngine(property.FromEngine(properties).Rebuilt(visit))
}
