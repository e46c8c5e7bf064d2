package workspace

import (
	"context"
	"crypto/rand"
	"os"
	"slices"
	"sync"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

const (
	codeBadRevision diag.Code = "bad-revision"
	codeNoRevision  diag.Code = "not-in-revision"
)

// ChangedSince keeps the stacks whose Program, or the policies or a chart or manifest of it, differs from the one at a git revision, and
// the stacks that read one that does, directly or not. A stack that has a mistake, or had one then, counts as changed.
// So does one that uses files of which git cannot tell what they were, and warn is told of those.
func (w *Workspace) ChangedSince(ctx context.Context, revision string, stacks []addr.Stack, warn func(diag.List)) ([]addr.Stack, error) {
	scratch, err := os.MkdirTemp("", "platc-revision-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	past, err := checkOut(ctx, w.Root, revision, scratch)
	if err != nil {
		return nil, err
	}
	if warn != nil {
		warn(past.warnings)
	}
	if !holdsPlatform(past.root) {
		return stacks, nil
	}
	options := w.options
	options.Orders = ""
	old, err := Open(past.root, options)
	if err != nil {
		return nil, err
	}
	defer old.Close()

	// The digests never leave this function, so any key lets them cover secrets.
	key := []byte(rand.Text())
	var same sync.Map
	bound, err := w.BindAll(ctx, stacks, func(now *compiler.Program) {
		if old.User(now.Stack.User) == nil {
			return
		}
		if then, _ := old.Bind(now.Stack); then != nil && then.KeyedDigest(key) == now.KeyedDigest(key) && then.SamePolicies(now) && !past.isEditedFor(now) {
			same.Store(now.Stack, true)
		}
	})
	if err != nil {
		return nil, err
	}
	changed := bound.WithReaders(func(s addr.Stack) bool {
		_, ok := same.Load(s)
		return !ok
	})
	return slices.DeleteFunc(slices.Clone(stacks), func(s addr.Stack) bool { return !changed[s] }), nil
}
