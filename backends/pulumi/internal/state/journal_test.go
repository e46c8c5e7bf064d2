package state

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

var update = flag.Bool("update", false, "rewrite testdata/format-1; not after the first release")

func TestFormat1StillOpens(t *testing.T) {
	const dir = "testdata/format-1"
	if *update {
		must(t, os.RemoveAll(dir))
		interrupted(t, open(t, "file://"+dir), prod)
		interrupted(t, segmented(open(t, "file://"+dir)), Ref{"shop", "segments"})
		s := open(t, "file://"+dir)
		hook(s, func(call, _ string) error {
			if call == "remove" {
				return syscall.EIO
			}
			return nil
		})
		j := interrupted(t, s, Ref{"shop", "spent"})
		must(t, j.Commit(t.Context(), deployment("final"), succeeded))
	}
	s := open(t, "file://"+dir)
	wantState(t, s, prod, "a old b?")
	wantState(t, s, Ref{"shop", "segments"}, "a old b?")
	wantState(t, s, Ref{"shop", "spent"}, "final")
}

func TestEveryTornEndIsDropped(t *testing.T) {
	s := open(t, tempURL(t))
	name := s.place.of(interrupted(t, s, prod).segments[0])
	whole, err := os.ReadFile(name)
	must(t, err)
	last := strings.LastIndex(string(whole), "\n3 ") + 1
	for end := last; end < len(whole); end++ {
		must(t, os.WriteFile(name, whole[:end], 0o600))
		wantState(t, s, prod, "a old")
	}
	clear(whole[last+20 : last+40])
	must(t, os.WriteFile(name, whole, 0o600))
	wantState(t, s, prod, "a old")
}

func TestDamageIsReportedAndNothingOverwritten(t *testing.T) {
	edit := func(segment int, from, to string) func(*Store, []string) error {
		return func(s *Store, keys []string) error {
			data, err := s.objects.get(t.Context(), keys[segment])
			return errors.Join(err, s.objects.put(t.Context(), keys[segment], []byte(strings.Replace(string(data), from, to, 1)), unsynced))
		}
	}
	lose := func(segment int) func(*Store, []string) error {
		return func(s *Store, keys []string) error { return s.objects.remove(t.Context(), keys[segment]) }
	}
	write := func(segment int, data []byte) func(*Store, []string) error {
		return func(s *Store, keys []string) error { return s.objects.put(t.Context(), keys[segment], data, unsynced) }
	}
	newer, err := appendRecord(nil, 0, header{Format: journalFormat + 1})
	must(t, err)
	const checkpointKey = stacksDir + "shop/prod.json"
	for _, c := range []struct {
		name string
		harm func(*Store, []string) error
		is   error
		says string
	}{
		{"a bad middle entry", edit(2, `"name":"a"`, `"name":"x"`), ErrDamaged, ".00000002: record 2"},
		{"zeros in the middle", edit(1, `"name"`, "\x00\x00"), ErrDamaged, "record 1"},
		{"a whole last entry that is wrong", edit(3, `"name":"b"`, `"name":"x"`), ErrDamaged, "record 3"},
		{"a lost entry", write(1, nil), ErrDamaged, "record 1"},
		{"a bad header", edit(0, "shop", "shot"), ErrDamaged, "record 0"},
		{"a missing segment", lose(2), ErrDamaged, ".00000002: this part"},
		{"a missing header", lose(0), ErrDamaged, ".00000000: this part"},
		{"a newer format", write(0, newer), ErrDamaged, "Upgrade platc"},
		{"a changed checkpoint", func(s *Store, _ []string) error {
			return edit(0, `"name":"old"`, `"name":"new"`)(s, []string{checkpointKey})
		}, ErrConflict, "creating " + string(thing("b").URN)},
		{"a removed checkpoint", func(s *Store, _ []string) error {
			return s.objects.remove(t.Context(), checkpointKey)
		}, ErrConflict, "prod.json"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := segmented(open(t, tempURL(t)))
			must(t, c.harm(s, interrupted(t, s, prod).segments))
			before := contents(t, s, "")
			_, reading := s.Read(t.Context(), prod)
			_, beginning := s.Begin(t.Context(), prod, deployment())
			for _, err := range []error{reading, beginning, s.Write(t.Context(), prod, deployment())} {
				if !errors.Is(err, c.is) || !strings.Contains(err.Error(), c.says) {
					t.Errorf("got %v, want %v with %q", err, c.is, c.says)
				}
			}
			if !maps.Equal(before, contents(t, s, "")) {
				t.Error("something was written")
			}
			must(t, os.RemoveAll(s.place.of(journalDir(prod))))
			_, err := s.Read(t.Context(), prod)
			must(t, err)
		})
	}
}

func TestAnEntryThatFitsNothingIsDamageNotAPanic(t *testing.T) {
	s := open(t, tempURL(t))
	j, err := s.Begin(t.Context(), prod, deployment())
	must(t, err)
	must(t, j.Append(t.Context(), apitype.JournalEntry{Version: 1, Kind: apitype.JournalEntryKindSuccess, DeleteNew: new(int64(7))}))
	must(t, j.Append(t.Context(), creating(1, "a")))
	if _, err := s.Read(t.Context(), prod); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

// Each step runs with the store gone from its first write, then from its second, and so on, as after a kill.
func TestACrashAtAnyWriteLeavesTheOldStateOrTheNew(t *testing.T) {
	for name, step := range map[string]func(*Store, *Journal) error{
		"commit": func(_ *Store, j *Journal) error { return j.Commit(t.Context(), deployment("new"), succeeded) },
		"write":  func(s *Store, _ *Journal) error { return s.Write(t.Context(), prod, deployment("new")) },
		"begin": func(s *Store, _ *Journal) error {
			_, err := s.Begin(t.Context(), prod, deployment("new"))
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			for allowed, crashed := 0, true; crashed; allowed++ {
				url := tempURL(t)
				s := segmented(open(t, url))
				j := interrupted(t, s, prod)
				left := allowed
				hook(s, func(call, _ string) error {
					if call != "get" {
						left--
					}
					if left < 0 {
						return syscall.EIO
					}
					return nil
				})
				err := step(s, j)
				crashed = left < 0

				next := open(t, url)
				if allowed == 0 {
					if err == nil {
						t.Fatal("no error, though nothing was written")
					}
					wantState(t, next, prod, "a old b?")
				} else {
					wantState(t, next, prod, "new")
				}
				must(t, commit(interrupted(t, next, prod)))
				if left := contents(t, next, journalsDir); len(left) > 0 {
					t.Fatalf("after %d writes, the next update left %v", allowed, left)
				}
			}
		})
	}
}

func TestAFullDiskStopsNewWorkAndLosesNothing(t *testing.T) {
	s := open(t, tempURL(t))
	disk := &fillable{folder: &folder{root: s.place.name}}
	s.objects = disk
	j := interrupted(t, s, prod)

	disk.full = true
	if err := j.Append(t.Context(), creating(3, "refused")); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("got %v", err)
	}
	disk.full = false
	for _, entry := range []apitype.JournalEntry{created(2, "b"), creating(4, "later")} {
		if err := j.Append(t.Context(), entry); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("after the failure: %v", err)
		}
	}
	disk.full = true
	if err := commit(j); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("got %v", err)
	}
	wantState(t, s, prod, "a old b?")
	disk.full = false
	must(t, commit(j))
	wantState(t, s, prod, "a b old")
}

func TestCommitKnowsItsOwnWriteThatSeemedToFail(t *testing.T) {
	s := open(t, tempURL(t))
	j := interrupted(t, s, prod)
	next, err := s.encode(prod, deployment("final"), []string{j.id})
	must(t, err)
	plain, failed := s.objects, false
	hook(s, func(call, key string) error {
		if call != "put" || key != next.key || failed {
			return nil
		}
		failed = true
		return errors.Join(syscall.ECONNRESET, plain.put(t.Context(), key, next.data, synced))
	})
	must(t, j.Commit(t.Context(), deployment("final"), succeeded))
	wantState(t, s, prod, "final")
}

func TestWaitingAppendsShareOneWrite(t *testing.T) {
	s := segmented(open(t, tempURL(t)))
	j, err := s.Begin(t.Context(), prod, deployment())
	must(t, err)
	const appends = 16
	hook(s, func(string, string) error {
		for {
			j.mu.Lock()
			queued := len(j.entries)
			j.mu.Unlock()
			if queued == appends {
				return nil
			}
			time.Sleep(time.Millisecond)
		}
	})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	var group sync.WaitGroup
	var want []string
	for i := range appends {
		name := fmt.Sprintf("r%02d", i)
		want = append(want, name+"?")
		group.Go(func() {
			if err := j.Append(cancelled, creating(i, name)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if len(j.segments) > 3 {
		t.Errorf("%d segments, want the header, the first append and the rest", len(j.segments))
	}
	wantState(t, s, prod, strings.Join(want, " "))
}

func TestSamesWaitForTheNextOperationAndKeepTheirOrder(t *testing.T) {
	s := open(t, tempURL(t))
	j, err := s.Begin(t.Context(), prod, deployment("x", "y"))
	must(t, err)
	same := created(1, "y")
	same.RemoveOld = new(int64(1))
	must(t, j.Append(t.Context(), apitype.JournalEntry{Version: 1, OperationID: 1}))
	must(t, j.Append(t.Context(), same))
	wantState(t, s, prod, "x y")
	must(t, j.Append(t.Context(), creating(2, "z")))
	wantState(t, s, prod, "y x z?")
}

func TestReplayChangesNeitherBaseNorEntries(t *testing.T) {
	base := deployment("before", "dependent")
	before := base.Deployment.Resources[0].URN
	base.Deployment.Resources[1].Dependencies = []resource.URN{before}
	moved, replaced := created(1, "after"), created(2, "other")
	moved.RemoveOld, moved.State.Aliases = new(int64(0)), []resource.URN{before}
	replaced.DeleteNew = new(int64(1))
	got, err := replay(base, []apitype.JournalEntry{moved, replaced})
	must(t, err)
	if r := got.Deployment.Resources; !r[0].Delete || r[2].Dependencies[0] != moved.State.URN {
		t.Errorf("the replay is %+v", r)
	}
	if moved.State.Delete || base.Deployment.Resources[1].Dependencies[0] != before {
		t.Error("the replay changed its input")
	}
}

func TestAReaderThatACommitOvertakesSeesItsResult(t *testing.T) {
	for _, at := range []string{stacksDir, journalsDir} {
		url := tempURL(t)
		writer, reader := segmented(open(t, url)), open(t, url)
		j := interrupted(t, writer, prod)
		var once sync.Once
		hook(reader, func(_, key string) (err error) {
			if strings.HasPrefix(key, at) {
				once.Do(func() {
					err = j.Commit(t.Context(), deployment("done"), succeeded)
					_, beginning := writer.Begin(t.Context(), prod, deployment("next"))
					err = errors.Join(err, beginning)
				})
			}
			return err
		})
		wantState(t, reader, prod, "next")
	}
}

func TestALostLockStopsTheUpdateAndClobbersNothing(t *testing.T) {
	url := tempURL(t)
	first, second := open(t, url), open(t, url)
	first.fenceEvery = 0
	_, err := first.Lock(t.Context(), prod, LockOptions{Engine: true})
	must(t, err)
	j := interrupted(t, first, prod)

	must(t, second.Unlock(t.Context(), prod))
	if err := j.Append(t.Context(), creating(3, "c")); !errors.Is(err, ErrConflict) {
		t.Errorf("an operation could start: %v", err)
	}
	must(t, second.Write(t.Context(), prod, deployment("newer")))
	if err := commit(j); !errors.Is(err, ErrConflict) || !strings.Contains(err.Error(), filepath.Join("rejected", "shop")) {
		t.Errorf("commit: %v", err)
	}
	if err := first.Write(t.Context(), prod, deployment("stale")); !errors.Is(err, ErrConflict) {
		t.Errorf("write: %v", err)
	}
	wantState(t, second, prod, "newer")
	if kept := slices.Collect(maps.Values(contents(t, second, rejectedDir))); len(kept) != 1 || !strings.Contains(kept[0], string(thing("a").URN)) {
		t.Errorf("set aside: %v", kept)
	}
}
