// Package state keeps self-managed stacks in the layout of Pulumi's own backend, and adds a journal and locks.
package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
)

const (
	metaKey    = ".pulumi/meta.yaml"
	stacksDir  = ".pulumi/stacks/"
	historyDir = ".pulumi/history/"
	backupsDir = ".pulumi/backups/"
	locksDir   = ".pulumi/locks/organization/"

	// What Pulumi does not know stays inside its folder, so one access policy covers both.
	journalsDir = ".pulumi/platc/journals/"
	rejectedDir = ".pulumi/platc/rejected/"
	formerDir   = ".pulumi/platc/former/"
	scratchDir  = ".pulumi/platc/tmp/"
	saltKey     = ".pulumi/platc/salt"
)

// Ref names a stack.
type Ref struct{ Project, Stack string }

func (r Ref) String() string { return r.Project + "/" + r.Stack }

// check keeps names that are not Pulumi's, and so could leave their folder, out of keys.
func (r Ref) check() error {
	_, err := tokens.ParseStackName(r.Stack)
	if err != nil || !tokens.IsName(r.Project) || strings.Trim(r.Project, ".") == "" || strings.Trim(r.Stack, ".") == "" {
		return fmt.Errorf("%q is not a stack's name: a project and a stack hold only letters, digits, `-`, `_` and `.`", r)
	}
	return nil
}

// Store is the state under one URL. It is safe for concurrent use.
type Store struct {
	// RescueDir, if it is set before the first update, is a local folder for results that the store does not take.
	RescueDir string

	objects  objects
	place    place
	settings settings
	// pauses are the waits between the tries of a write that must not be given up lightly.
	pauses []time.Duration
	// fenceEvery is how often a journal checks that the stack is still its own.
	fenceEvery time.Duration
	// rescueAfter is how long a result may wait for the store before it is kept in RescueDir too.
	rescueAfter time.Duration

	layout  sync.Mutex
	hasMeta bool

	mu   sync.Mutex
	salt string
	held map[Ref]*Lock
}

// Open opens the state at a file, s3, gs, azblob or postgres URL. It writes nothing.
func Open(ctx context.Context, url string) (*Store, error) {
	settings, err := readSettings()
	if err != nil {
		return nil, err
	}
	place, err := parsePlace(url)
	if err != nil {
		return nil, err
	}
	objects, err := place.open(ctx)
	if err != nil {
		return nil, fmt.Errorf("opening the state at %s: %w", place.name, err)
	}
	s := &Store{
		objects:    objects,
		place:      place,
		settings:   settings,
		pauses:     []time.Duration{100 * time.Millisecond, 400 * time.Millisecond, 1500 * time.Millisecond},
		fenceEvery: time.Second,
		// A run that is stopped at once has five seconds left.
		rescueAfter: 2 * time.Second,
		held:        map[Ref]*Lock{},
	}
	if err := s.checkLayout(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the state at %s: %w", place.name, err), objects.close())
	}
	return s, nil
}

// Close frees the store's connections. It releases no lock.
func (s *Store) Close() error { return s.objects.close() }

func (s *Store) checkLayout(ctx context.Context) error {
	data, err := s.objects.get(ctx, metaKey)
	if errors.Is(err, fs.ErrNotExist) {
		return s.rejectLegacyStacks(ctx)
	}
	if err != nil {
		return err
	}
	var meta struct {
		Version int `json:"version" yaml:"version"`
	}
	if err := encoding.YAML.Unmarshal(data, &meta); err != nil {
		return fmt.Errorf("%s is damaged, and should hold `version: 1`: %w", metaKey, err)
	}
	if meta.Version != 1 {
		return fmt.Errorf("%s gives layout version %d, and this platc knows only version 1", metaKey, meta.Version)
	}
	s.hasMeta = true
	return nil
}

// rejectLegacyStacks refuses a store whose stacks have no project: writing meta.yaml would hide them from Pulumi.
func (s *Store) rejectLegacyStacks(ctx context.Context) error {
	found, err := s.objects.list(ctx, stacksDir)
	if err != nil {
		return err
	}
	for _, o := range found {
		if name, ok := checkpointName(o.key); ok && !strings.Contains(name, "/") {
			return errors.New("it has Pulumi's old layout, without projects: run `pulumi state upgrade` with Pulumi 3.274 or older")
		}
	}
	return nil
}

// prepare comes before every write.
func (s *Store) prepare(ctx context.Context) error {
	s.layout.Lock()
	defer s.layout.Unlock()
	if s.hasMeta {
		return nil
	}
	if err := s.put(ctx, metaKey, []byte("version: 1\n"), synced); err != nil {
		return fmt.Errorf("creating the state at %s: %w", s.place.name, err)
	}
	s.hasMeta = true
	return nil
}

// List gives every stack, sorted.
func (s *Store) List(ctx context.Context) ([]Ref, error) {
	found, err := s.objects.list(ctx, stacksDir)
	if err != nil {
		return nil, fmt.Errorf("listing the stacks at %s: %w", s.place.name, err)
	}
	var refs []Ref
	for _, o := range found {
		name, ok := checkpointName(o.key)
		project, stack, _ := strings.Cut(name, "/")
		if ref := (Ref{project, stack}); ok && ref.check() == nil {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, func(a, b Ref) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Stack, b.Stack))
	})
	return slices.Compact(refs), nil
}

// Salt gives the text that SetSalt stored, or "" if there is none.
func (s *Store) Salt(ctx context.Context) (string, error) {
	s.mu.Lock()
	salt := s.salt
	s.mu.Unlock()
	if salt != "" {
		return salt, nil
	}
	data, err := s.objects.get(ctx, saltKey)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("reading %s: %w", s.place.of(saltKey), err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.salt = cmp.Or(s.salt, strings.TrimSpace(string(data)))
	return s.salt, nil
}

// SetSalt stores the salt that new stacks share. Each stack keeps its own copy, so a lost race costs only time.
func (s *Store) SetSalt(ctx context.Context, salt string) error {
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if err := s.put(ctx, saltKey, []byte(salt+"\n"), synced); err != nil {
		return fmt.Errorf("writing %s: %w", s.place.of(saltKey), err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.salt = salt
	return nil
}

// put and remove insist. Google's client gives a write one try, so a single 503 would else fail an apply.
func (s *Store) put(ctx context.Context, key string, data []byte, d durability) error {
	return s.insist(ctx, func(ctx context.Context) error { return s.objects.put(ctx, key, data, d) })
}

func (s *Store) remove(ctx context.Context, keys ...string) error {
	return s.insist(ctx, func(ctx context.Context) error { return s.objects.remove(ctx, keys...) })
}

// insist runs a write that an interrupt must not cut, and tries again while the store fails.
func (s *Store) insist(ctx context.Context, write func(context.Context) error) error {
	ctx = context.WithoutCancel(ctx)
	err := write(ctx)
	for _, pause := range s.pauses {
		if err == nil || errors.Is(err, ErrConflict) || errors.Is(err, context.DeadlineExceeded) {
			break
		}
		time.Sleep(pause)
		err = write(ctx)
	}
	return err
}
