package state

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/backend"
	"golang.org/x/sync/errgroup"
)

// tidy follows a checkpoint that is safely stored: it keeps the copies, and removes the spent journals' objects.
func (s *Store) tidy(ctx context.Context, ref Ref, old, next checkpoint, info *backend.UpdateInfo, spent []string) error {
	err := s.keepCopies(ctx, ref, old, next, info)
	if len(spent) > 0 {
		// What stays is ignored, and the next write removes it.
		_ = s.remove(ctx, spent...)
	}
	if err != nil {
		return fmt.Errorf("the state of %s is saved, but not its history or backup: %w", ref, err)
	}
	return nil
}

// keepCopies writes what Pulumi keeps around a checkpoint: the .bak of the one before, and after an update,
// which info describes, history and a backup. They come after the checkpoint, which so gets the last free space.
func (s *Store) keepCopies(ctx context.Context, ref Ref, old, next checkpoint, info *backend.UpdateInfo) error {
	var group errgroup.Group
	keep := func(key string, data []byte) {
		group.Go(func() error { return s.put(ctx, key, data, unsynced) })
	}
	now, ext := time.Now().UnixNano(), s.settings.ext()
	if info != nil {
		entry, err := s.settings.marshal(info)
		if err != nil {
			return err
		}
		stem := fmt.Sprintf("%s%s/%s-%d", historyDir, ref, ref.Stack, now)
		keep(stem+".history"+ext, entry)
		keep(stem+".checkpoint"+ext, next.data)
		if s.settings.backups {
			keep(fmt.Sprintf("%s%s/%s.%d%s", backupsDir, ref, ref.Stack, now, ext), next.data)
		}
	}
	if s.settings.retain {
		keep(fmt.Sprintf("%s.%d", next.key, now), next.data)
	}
	if old.exists() {
		// Pulumi, too, goes on without a .bak.
		_ = s.put(ctx, old.key+".bak", old.data, unsynced)
	}
	return group.Wait()
}

// Backup stores a stack's state durably, in the form that `pulumi stack import` takes, and says where.
func (s *Store) Backup(ctx context.Context, ref Ref) (place string, err error) {
	stored, err := s.Read(ctx, ref)
	if err != nil || stored == nil {
		return "", err
	}
	key := formerDir + ref.String() + "/" + time.Now().UTC().Format("20060102T150405.000") + ".json"
	data, err := compactJSON{}.Marshal(stored)
	if err == nil {
		err = s.put(ctx, key, data, synced)
	}
	if err != nil {
		return "", fmt.Errorf("backing up the state of %s, so nothing was changed: %w", ref, err)
	}
	return s.place.of(key), nil
}
