package state

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/backend"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// A stack whose checkpoint is lost must not pass for a new one, or all its objects are created again.
// Its history tells the two apart: `pulumi stack rm` removes that, and leaves backups and the .bak.
// platc's own history tells nothing, since it outlives a stack on purpose.

// errLost is in the error for such a stack.
var errLost = errors.New("but the stack has a history")

// refuseLost fails if the stack has a history. how completes "its checkpoint …".
func (s *Store) refuseLost(ctx context.Context, ref Ref, how string) error {
	history, err := s.objects.list(ctx, historyDir+ref.String()+"/")
	if err != nil {
		return fmt.Errorf("reading the history of %s: %w", ref, err)
	}
	if !slices.ContainsFunc(history, func(o object) bool { return strings.Contains(path.Base(o.key), ".json") }) {
		return nil
	}
	return fmt.Errorf("%w: the checkpoint of %s %s, %w, so its objects may exist. Nothing was changed"+
		"\n  help: restore it from %s\n  help: only if its objects are gone, move %s away to start anew",
		ErrDamaged, ref, how, errLost, s.lastCopy(ref, history), s.place.of(historyDir+ref.String()))
}

// unreadable is the error for a checkpoint that cannot be decoded.
func (s *Store) unreadable(ctx context.Context, ref Ref, c checkpoint, cause error) error {
	history, _ := s.objects.list(ctx, historyDir+ref.String()+"/") // Without it the advice is only less exact.
	unless := "if a newer release wrote it, upgrade platc; if not, "
	if errors.Is(cause, errHollow) {
		unless = ""
	}
	return fmt.Errorf("%w: cannot read %s: %w. Nothing was changed\n  help: %srestore it from %s",
		ErrDamaged, s.place.of(c.key), cause, unless, s.lastCopy(ref, history))
}

// lastCopy completes "restore it from …". The names in a history end with a time, so the last is the newest.
func (s *Store) lastCopy(ref Ref, history []object) string {
	for _, o := range slices.Backward(history) {
		if at := strings.LastIndex(o.key, ".checkpoint.json"); at >= 0 {
			ext := strings.TrimPrefix(o.key[at:], ".checkpoint")
			return fmt.Sprintf("the last update: copy %s to %s", s.place.of(o.key), s.place.of(stacksDir+ref.String()+ext))
		}
	}
	return s.place.of(backupsDir+ref.String()) + ", or from the .bak beside it"
}

// arrival is the entry in the history for a write that gives a new stack objects, as an import does. For any other it is nil.
func arrival(old checkpoint, d apitype.TypedDeployment) *backend.UpdateInfo {
	hasID := func(r apitype.ResourceV3) bool { return r.ID != "" }
	if old.exists() || !slices.ContainsFunc(filled(d).Deployment.Resources, hasID) {
		return nil
	}
	now := time.Now().Unix()
	return &backend.UpdateInfo{Kind: apitype.StackImportUpdate, StartTime: now, EndTime: now, Result: backend.SucceededResult}
}
