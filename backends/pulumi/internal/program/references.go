package program

import (
	"fmt"
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/platc/platc/internal/model/value"
)

// follower gives the references among the outputs of a package's component the outputs of what they
// refer to, so that an expression can read through them. On the wire a reference has only a URN and an id.
type follower struct {
	*Walk
	// seen holds a bare reference while it is being followed, which ends a circle.
	seen map[string]value.Value
}

func (f follower) follow(v value.Value) (_ value.Value, err error) {
	bare := v.Unmarked()
	switch v.Kind() {
	case value.KindList:
		items := bare.Items()
		for i := range items {
			if items[i], err = f.follow(items[i]); err != nil {
				return v, err
			}
		}
		bare = value.List(items...)
	case value.KindMap:
		fields := maps.Collect(bare.Unordered())
		for _, key := range bare.Keys() {
			if fields[key], err = f.follow(fields[key]); err != nil {
				return v, err
			}
		}
		bare = value.Map(fields)
	case value.KindResource:
		bare, err = f.resource(bare)
	default:
	}
	return bare.Marked(v.Marks()), err
}

func (f follower) resource(reference value.Value) (value.Value, error) {
	urn := reference.Ref()
	if known, ok := f.seen[urn]; ok {
		return known, nil
	}
	f.seen[urn] = reference
	args, err := encode(value.Map(map[string]value.Value{"urn": value.String(urn)}))
	if err != nil {
		return reference, err
	}
	response, err := f.monitor.client.Invoke(f.monitor.ctx, &pulumirpc.ResourceInvokeRequest{
		Tok: "pulumi:pulumi:getResource", Args: args, AcceptResources: true,
	})
	if err != nil {
		return reference, fmt.Errorf("reading %s, to which a package's component refers: %w", urn, err)
	}
	found, err := decode(response.GetReturn())
	if err != nil {
		return reference, err
	}
	outputs, err := f.follow(readable(found.Get("state"), f.SentToChild(resource.URN(urn))))
	fields := map[string]value.Value{}
	maps.Insert(fields, outputs.Unordered())
	maps.Insert(fields, reference.Unordered())
	f.seen[urn] = value.Resource(urn, fields)
	return f.seen[urn], err
}
