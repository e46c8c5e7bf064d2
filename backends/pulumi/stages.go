package pulumi

import (
	"context"
	"slices"
)

// Stages lists the stages that any project has in a state store.
func (b *Backend) Stages(ctx context.Context, store string) ([]string, error) {
	refs, err := b.engine.List(ctx, store)
	stages := make([]string, len(refs))
	for i, ref := range refs {
		stages[i] = ref.Stack
	}
	slices.Sort(stages)
	return slices.Compact(stages), classify(err)
}
