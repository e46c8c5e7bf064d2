package engine

import (
	"context"
	"slices"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
)

// Overtaken is what remains of a rescue file whose stack was written since.
type Overtaken struct {
	// Created are the objects that the update made, and could not store.
	Created []*pkgresource.State
	// Adjacent says that a create which is pending in the stack is still that update's.
	Adjacent bool
}

func (s *stack) Rescues() ([]string, error) {
	if s.store == nil {
		return nil, nil
	}
	return s.store.Rescues(s.at.ref())
}

func (s *stack) TakeIn(ctx context.Context, file string) (*Overtaken, error) {
	rescue, err := s.store.TakeIn(ctx, s.at.ref(), file)
	if err != nil || rescue == nil {
		return nil, err
	}
	snapshot, err := s.decrypt(ctx, rescue.State)
	if err != nil {
		return nil, err
	}
	created := slices.DeleteFunc(snapshot.Resources, func(r *pkgresource.State) bool { return r.Delete || !slices.Contains(rescue.Created, r.URN) })
	return &Overtaken{created, rescue.Adjacent}, nil
}
