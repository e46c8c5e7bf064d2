// Package property converts between platc's values and Pulumi's.
package property

import (
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/archive"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/asset"
	sdkproperty "github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/platc/platc/internal/model/value"
)

// ToValue converts a Pulumi value. Assets and archives become their signature maps, which ToProperty reads back.
func ToValue(p resource.PropertyValue) value.Value {
	switch data := p.V.(type) {
	case bool:
		return value.Bool(data)
	case float64:
		return value.Number(data)
	case string:
		return value.String(data)
	case []resource.PropertyValue:
		items := make([]value.Value, len(data))
		for i, item := range data {
			items[i] = ToValue(item)
		}
		return value.List(items...)
	case resource.PropertyMap:
		return FromMap(data)
	case *resource.Secret:
		return ToValue(data.Element).Secret()
	case resource.Computed:
		return value.Unknown()
	case resource.Output:
		if !data.Known {
			return value.Unknown().Marked(value.Marks{Secret: data.Secret})
		}
		return ToValue(data.Element).Marked(value.Marks{Secret: data.Secret})
	case resource.ResourceReference:
		outputs := map[string]value.Value{}
		if !data.ID.IsNull() {
			outputs["id"] = ToValue(data.ID)
		}
		return value.Resource(string(data.URN), outputs)
	case *asset.Asset:
		return genuine(data.Serialize())
	case *archive.Archive:
		return genuine(data.Serialize())
	default:
		return value.Null()
	}
}

func genuine(serialized map[string]any) value.Value {
	return value.From(serialized).Rewritten(func(part value.Value) value.Value { return part.Vouched(true) })
}

// FromMap converts a resource's inputs or outputs to a map.
func FromMap(properties resource.PropertyMap) value.Value {
	fields := make(map[string]value.Value, len(properties))
	for key, field := range properties {
		fields[string(key)] = ToValue(field)
	}
	return value.Map(fields)
}

// ToProperty converts a value for Pulumi. Sources are dropped, and a map that may still gain fields is unknown.
func ToProperty(v value.Value) resource.PropertyValue {
	if v.IsSecret() {
		return secret(ToProperty(v.Unmarked()))
	}
	switch v = v.Unmarked(); v.Kind() {
	case value.KindBool:
		return resource.NewProperty(v.AsBool())
	case value.KindInt, value.KindFloat:
		return resource.NewProperty(v.AsFloat())
	case value.KindString:
		return resource.NewProperty(v.Text())
	case value.KindList:
		items := make([]resource.PropertyValue, v.Len())
		for i := range items {
			items[i] = ToProperty(v.Item(i))
		}
		return resource.NewProperty(items)
	case value.KindMap:
		return object(v)
	case value.KindResource:
		return reference(v)
	case value.KindUnknown:
		return unknown()
	default:
		return resource.NewNullProperty()
	}
}

// ToMap converts the fields of a map or resource. Each field of a secret map is secret.
func ToMap(v value.Value) resource.PropertyMap {
	properties := make(resource.PropertyMap, v.Len())
	for key, field := range v.Unordered() {
		properties[resource.PropertyKey(key)] = ToProperty(field.Marked(value.Marks{Secret: v.IsSecret()}))
	}
	return properties
}

// FromEngine is FromMap for the form that the engine and its providers exchange.
func FromEngine(properties sdkproperty.Map) value.Value {
	return FromMap(resource.ToResourcePropertyMap(properties))
}

// ToEngine is the reverse of FromEngine.
func ToEngine(v value.Value) sdkproperty.Map { return resource.FromResourcePropertyMap(ToMap(v)) }

func unknown() resource.PropertyValue { return resource.MakeComputed(resource.NewProperty("")) }

func secret(p resource.PropertyValue) resource.PropertyValue {
	if p.IsSecret() {
		return p
	}
	return resource.MakeSecret(p)
}

func object(v value.Value) resource.PropertyValue {
	if v.IsOpen() {
		return unknown()
	}
	if blob, ok := assetOrArchive(v); ok {
		// An asset has no place for a mark inside it.
		if v.AllMarks().Secret {
			return secret(blob)
		}
		return blob
	}
	return resource.NewProperty(ToMap(v))
}

func assetOrArchive(v value.Value) (resource.PropertyValue, bool) {
	signature := v.Get(resource.SigKey).Text()
	if signature != asset.AssetSig && signature != archive.ArchiveSig {
		return resource.PropertyValue{}, false
	}
	if !v.Known() {
		return unknown(), true
	}
	fields, _ := v.Revealed().(map[string]any)
	if signature == asset.AssetSig {
		file, ok, err := asset.Deserialize(fields)
		return resource.NewProperty(file), ok && err == nil
	}
	files, ok, err := archive.Deserialize(fields)
	return resource.NewProperty(files), ok && err == nil
}

func reference(v value.Value) resource.PropertyValue {
	urn, id := resource.URN(v.Ref()), v.Get("id")
	if id.IsNull() {
		return resource.MakeComponentResourceReference(urn, "")
	}
	// An unknown id has no text, and that is how Pulumi takes an unknown id.
	ref := resource.MakeCustomResourceReference(urn, resource.ID(id.Text()), "")
	if id.IsSecret() {
		return secret(ref)
	}
	return ref
}

// Keep puts into to what from has at each of the paths, which may hold wildcards. One that fits neither changes nothing.
func Keep(paths []string, from, to resource.PropertyMap) {
	for _, text := range paths {
		if path, err := resource.ParsePropertyPath(text); err == nil {
			path.Reset(from, to)
		}
	}
}

// Visible is FromMap, less the notes that providers keep for themselves among the properties.
func Visible(properties resource.PropertyMap) value.Value {
	own := maps.Clone(properties)
	maps.DeleteFunc(own, func(key resource.PropertyKey, _ resource.PropertyValue) bool {
		return resource.IsInternalPropertyKey(key)
	})
	// Below the top, only one key is taken for a note. The others may be the user's, as __init__.py is in a ConfigMap.
	v, note := FromMap(own), "__defaults"
	hasNote := func(part value.Value) bool {
		_, has := part.Field(note)
		return has && part.Kind() == value.KindMap
	}
	if !v.Holds(hasNote) {
		return v
	}
	return v.Rewritten(func(part value.Value) value.Value {
		if hasNote(part) {
			return part.Without(value.Path{{Key: note}})
		}
		return part
	})
}
