package state

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

func rescues(t *testing.T, s *Store) []string {
	t.Helper()
	files, err := s.Rescues(prod)
	must(t, err)
	return files
}

// cutOff gives an update whose create of "b" ended when the store took no more writes, and a store that works.
func cutOff(t *testing.T) (j *Journal, away *atomic.Bool, next *Store) {
	url, dir := tempURL(t), filepath.Join(t.TempDir(), "rescue")
	s, next, away := open(t, url), open(t, url), new(atomic.Bool)
	s.RescueDir, next.RescueDir = dir, dir
	hook(s, func(string, string) error {
		if away.Load() {
			return syscall.EACCES
		}
		return nil
	})
	j = interrupted(t, s, prod)
	away.Store(true)
	if j.Append(t.Context(), created(2, "b")) == nil || j.Append(t.Context(), creating(3, "refused")) == nil || len(rescues(t, next)) != 1 {
		t.Fatalf("an entry was taken, or the rescue files are %v", rescues(t, next))
	}
	return j, away, next
}

func takeIn(t *testing.T, s *Store) *Rescue {
	t.Helper()
	overtaken, err := s.TakeIn(t.Context(), prod, rescues(t, s)[0])
	must(t, err)
	return overtaken
}

func TestAResultThatTheStoreRefusesIsRescued(t *testing.T) {
	j, _, next := cutOff(t)
	unsaved, ok := errors.AsType[*UnsavedError](commit(j))
	if !ok || unsaved.Failure != nil || unsaved.File != rescues(t, next)[0] || !slices.Equal(unsaved.Created, []resource.URN{thing("b").URN}) {
		t.Fatalf("got %+v", unsaved)
	}
	for _, name := range []string{unsaved.File, next.RescueDir} {
		if info, err := os.Stat(name); err != nil || runtime.GOOS != "windows" && info.Mode()&0o077 != 0 {
			t.Errorf("%s is not private: %v", name, err)
		}
	}
	wantState(t, next, prod, "a old b?")
	if takeIn(t, next) != nil {
		t.Error("it counts as overtaken")
	}
	wantState(t, next, prod, "a b old")
}

func TestACommitDropsTheRescueFile(t *testing.T) {
	j, away, next := cutOff(t)
	away.Store(false)
	if must(t, commit(j)); len(rescues(t, next)) > 0 {
		t.Error("it stays")
	}
}

func TestARescueNeverOverwritesLaterWork(t *testing.T) {
	_, _, next := cutOff(t)
	for _, adjacent := range []bool{true, false} {
		must(t, next.Write(t.Context(), prod, deployment("later")))
		if overtaken := takeIn(t, next); overtaken == nil || overtaken.Adjacent != adjacent {
			t.Errorf("got %+v", overtaken)
		}
		wantState(t, next, prod, "later")
	}
}

func TestAResultIsRescuedWhileItsWriteHangs(t *testing.T) {
	s := segmented(open(t, tempURL(t)))
	s.RescueDir = t.TempDir()
	j := interrupted(t, s, prod)
	s.rescueAfter = 0
	var file string
	var content []byte
	hook(s, func(string, string) (err error) {
		for ; content == nil; time.Sleep(time.Millisecond) {
			if files, _ := s.Rescues(prod); len(files) > 0 {
				file = files[0]
				content, err = os.ReadFile(file)
			}
		}
		return err
	})
	if must(t, j.Append(t.Context(), created(2, "b"))); len(rescues(t, s)) > 0 {
		t.Error("the file stays when the store has caught up")
	}
	// Had it stayed, it must not take back what the journal has recorded since.
	must(t, errors.Join(j.Append(t.Context(), creating(3, "c")), os.WriteFile(file, content, 0o600)))
	takeIn(t, s)
	wantState(t, s, prod, "a b old c?")
}

func TestARescueKeepsInDoubtOnlyWhatStarted(t *testing.T) {
	s := open(t, tempURL(t))
	s.RescueDir = t.TempDir()
	j := interrupted(t, s, prod)
	must(t, j.Append(t.Context(), creating(3, "running")))
	// These two wait for a write when the process is killed.
	_, beginning := j.add(creating(4, "unstarted"))
	_, ending := j.add(created(2, "b"))
	must(t, errors.Join(beginning, ending, j.rescue().Failure))
	takeIn(t, s)
	wantState(t, s, prod, "a b old running?")
}

func TestARescueThatCannotBeWrittenSaysSo(t *testing.T) {
	j, _, _ := cutOff(t)
	j.store.RescueDir, j.rescued = rescues(t, j.store)[0], extent{}
	if unsaved, ok := errors.AsType[*UnsavedError](commit(j)); !ok || unsaved.Failure == nil || len(unsaved.Created) != 1 {
		t.Errorf("got %+v", unsaved)
	}
}

func TestABadRescueFileChangesNothing(t *testing.T) {
	_, _, next := cutOff(t)
	file := rescues(t, next)[0]
	data, err := os.ReadFile(file)
	must(t, err)
	for text, says := range map[string]string{
		string(data[:len(data)/2]): "unexpected end",
		"null":                     "no rescue file",
		`{"format":2,"state":7}`:   "Upgrade platc",
		strings.Replace(string(data), "shop/prod", "shop/dev", 1): `it is for "shop/dev"`,
		strings.ReplaceAll(string(data), "urn:pulumi:", ""):       "a URN that is not one",
	} {
		must(t, os.WriteFile(file, []byte(text), 0o600))
		if _, err := next.TakeIn(t.Context(), prod, file); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
	wantState(t, next, prod, "a old b?")
}
