package control

import (
	"context"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/app/projection"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/value"
)

// inspectable is a stack that can say what its state has of each instance.
type inspectable interface {
	Deployed(ctx context.Context) (map[addr.Address]value.Value, error)
}

// Deployed reads the state of a program's stack, and the outputs of the stacks that it reads. It starts no provider.
func (p *Platform) Deployed(ctx context.Context, program *compiler.Program) (deployed projection.Deployed, err error) {
	stack, err := p.backend.Open(ctx, program)
	if err != nil {
		return deployed, err
	}
	if deployed.Instances, err = stack.(inspectable).Deployed(ctx); err != nil {
		return deployed, err
	}
	deployed.Stacks = map[string]value.Value{}
	for _, name := range program.Reads {
		other, err := p.backend.Open(ctx, p.Workspace.Catalog.Empty(name))
		if err == nil {
			deployed.Stacks[name.String()], err = other.Outputs(ctx)
		}
		if err != nil {
			return deployed, err
		}
	}
	return deployed, nil
}
