package program

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/progress"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// Mocks stand in, in a test, for what runs outside the engine. They also learn what mock providers cannot tell from
// the engine's requests. Their methods are called from many goroutines.
type Mocks interface {
	// Asked is told of a goal before a provider may hear of it, and again once it is final.
	Asked(goal *Goal)
	// Configured is told of a provider before it is registered.
	Configured(provider addr.Address, urn resource.URN)
	// Lookup gives the result of one call.
	Lookup(call addr.Address, outputs *shape.Type, asked value.Value) value.Value
	// Misled is told of a node whose evaluation has failed.
	Misled(node addr.Address)
	// Started is told of a step before its provider gets it, and Wait takes the place of a wait.
	Started(urn resource.URN, event progress.Event)
	Wait(ctx context.Context, event progress.Event) error
}

func (w *Walk) tellMocks(goal *Goal) {
	if w.Mocks != nil {
		w.Mocks.Asked(goal)
	}
}
