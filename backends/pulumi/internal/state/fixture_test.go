package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/backend"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

var (
	prod      = Ref{"shop", "prod"}
	succeeded = backend.UpdateInfo{Kind: apitype.UpdateUpdate, Result: backend.SucceededResult, Message: "by platc"}
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVar); role != "" {
		if err := contend(role, os.Getenv(urlVar)); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	// Many tests abandon a lock, and with it a witness.
	temp, err := os.MkdirTemp("", "state-")
	if err == nil {
		err = errors.Join(os.Chmod(temp, 0o755), os.Setenv("TMPDIR", temp))
	}
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(temp) }()
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempURL(t testing.TB) string { return "file://" + t.TempDir() }

func open(t testing.TB, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), url)
	must(t, err)
	s.pauses = []time.Duration{0}
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func thing(name string) apitype.ResourceV3 {
	return apitype.ResourceV3{
		URN: resource.NewURN("prod", "shop", "", "test:index:Thing", name), Type: "test:index:Thing",
		Inputs: map[string]any{"name": name},
	}
}

func deployment(names ...string) apitype.TypedDeployment {
	d := filled(apitype.TypedDeployment{})
	for _, name := range names {
		d.Deployment.Resources = append(d.Deployment.Resources, thing(name))
	}
	return d
}

func creating(id int, name string) apitype.JournalEntry {
	return apitype.JournalEntry{
		Version: 1, Kind: apitype.JournalEntryKindBegin, OperationID: int64(id),
		Operation: &apitype.OperationV2{Type: apitype.OperationTypeCreating, Resource: thing(name)},
	}
}

func created(id int, name string) apitype.JournalEntry {
	return apitype.JournalEntry{Version: 1, Kind: apitype.JournalEntryKindSuccess, OperationID: int64(id), State: new(thing(name))}
}

// summary gives the resources' names, then those of pending operations with a question mark.
func summary(d *apitype.TypedDeployment) string {
	if d == nil {
		return "no stack"
	}
	var words []string
	for _, r := range d.Deployment.Resources {
		words = append(words, r.URN.Name())
	}
	for _, op := range d.Deployment.PendingOperations {
		words = append(words, op.Resource.URN.Name()+"?")
	}
	return strings.Join(words, " ")
}

func wantState(t *testing.T, s *Store, ref Ref, want ...string) {
	t.Helper()
	d, err := s.Read(t.Context(), ref)
	must(t, err)
	if got := summary(d); !slices.Contains(want, got) {
		t.Fatalf("the state is %q, want one of %q", got, want)
	}
}

// interrupted leaves an update that began on "old", created "a" and is creating "b".
func interrupted(t *testing.T, s *Store, ref Ref) *Journal {
	t.Helper()
	j, err := s.Begin(t.Context(), ref, deployment("old"))
	must(t, err)
	for _, entry := range []apitype.JournalEntry{creating(1, "a"), created(1, "a"), creating(2, "b")} {
		must(t, j.Append(t.Context(), entry))
	}
	return j
}

func commit(j *Journal) error {
	final, err := j.Replay()
	if err != nil {
		return err
	}
	return j.Commit(context.Background(), final, succeeded)
}

// contents gives every object below prefix.
func contents(t *testing.T, s *Store, prefix string) map[string]string {
	t.Helper()
	found, err := s.objects.list(t.Context(), prefix)
	must(t, err)
	all := map[string]string{}
	for _, o := range found {
		data, err := s.objects.get(t.Context(), o.key)
		must(t, err)
		all[o.key] = string(data)
	}
	return all
}

// hooked asks before each call whether it may go through. It cannot append, so a journal on it has segments.
type hooked struct {
	objects
	mu     sync.Mutex
	before func(call, key string) error
}

func hook(s *Store, before func(call, key string) error) {
	s.objects = &hooked{objects: s.objects, before: before}
}

func (h *hooked) ask(call, key string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.before(call, key)
}

func (h *hooked) get(ctx context.Context, key string) ([]byte, error) {
	if err := h.ask("get", key); err != nil {
		return nil, err
	}
	return h.objects.get(ctx, key)
}

func (h *hooked) put(ctx context.Context, key string, data []byte, d durability) error {
	if err := h.ask("put", key); err != nil {
		return err
	}
	return h.objects.put(ctx, key, data, d)
}

func (h *hooked) remove(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		if err := h.ask("remove", key); err != nil {
			return err
		}
		if err := h.objects.remove(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

func segmented(s *Store) *Store {
	hook(s, func(string, string) error { return nil })
	return s
}

// fillable is a folder on a disk that can be full: an append then writes half of its data, and a put nothing.
type fillable struct {
	*folder
	full bool
}

func (f *fillable) append(key string, data []byte) error {
	if !f.full {
		return f.folder.append(key, data)
	}
	if err := f.folder.append(key, data[:len(data)/2]); err != nil {
		return err
	}
	return syscall.ENOSPC
}

func (f *fillable) put(ctx context.Context, key string, data []byte, d durability) error {
	if f.full {
		return syscall.ENOSPC
	}
	return f.folder.put(ctx, key, data, d)
}
