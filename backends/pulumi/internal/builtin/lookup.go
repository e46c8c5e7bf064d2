package builtin

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// Lookup runs platc:command for the platform in the folder root, and gives stdout and stderr.
// While an argument is unknown it runs nothing, and they are unknown too.
func Lookup(ctx context.Context, root string, args value.Value, secretOutputs ...string) (value.Value, error) {
	if args.IsNull() {
		args = value.Map(nil)
	}
	args, problems := shape.Builtin().Functions[shape.CommandLookupToken].Inputs.Conform(args)
	if len(problems) > 0 {
		errs := make([]error, len(problems))
		for i, problem := range problems {
			errs[i] = problem
		}
		return value.Null(), errors.Join(errs...)
	}
	op := operation{provider: &provider{root: root, interrupted: ctx}, preview: !args.Known()}
	return op.run(ctx, "run", Withholding(args, secretOutputs), value.Null())
}

func (p *provider) Invoke(ctx context.Context, req plugin.InvokeRequest) (plugin.InvokeResponse, error) {
	if req.Tok != shape.CommandLookupToken {
		return plugin.InvokeResponse{}, fmt.Errorf("%s is not a function of the built-in provider", req.Tok)
	}
	outputs, err := Lookup(ctx, p.root, property.FromEngine(req.Args))
	return plugin.InvokeResponse{Properties: toEngine(outputs)}, err
}
