package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// An operation may end when the store has stopped taking writes, as when its credentials have expired. Only this
// process then knows the result, such as a new object's id. It goes to a local rescue file, until the store has it.

// rescueFormat is the version of what this file reads and writes. docs/state-format.md describes it.
const rescueFormat = 1

// A Rescue is the content of a rescue file.
type Rescue struct {
	Format int    `json:"format"`
	Stack  string `json:"stack"`
	// Journal is the id of the update's journal, and Base the SHA-256 of the checkpoint that it began with.
	Journal string `json:"journal"`
	Base    string `json:"base"`
	// Records is the number of the last record that ends an operation. A journal that has it needs no rescue.
	Records int `json:"records"`
	// Created are the resources whose new objects the store may not know.
	Created []resource.URN `json:"created"`
	// State is the stack's with all results. Its secrets are encrypted, as in the store.
	State apitype.TypedDeployment `json:"state"`

	// Adjacent says that the stack was written only once since. A create that is pending there is then this update's.
	Adjacent bool `json:"-"`
}

// UnsavedError tells of results that the store lacks.
type UnsavedError struct {
	// File holds them, unless there is a Failure.
	File    string
	Failure error
	// Created are the resources whose new objects are among them.
	Created []resource.URN
}

func (e *UnsavedError) Error() string {
	if e.Failure != nil {
		return "the store lacks the last results, and they could not be kept on this machine either: " + e.Failure.Error()
	}
	return "the store lacks the last results, so they are kept in " + e.File
}

// A result is the end of an operation, and its record's number.
type result struct {
	record int
	kind   apitype.OperationType
}

// An extent tells whether a journal has moved on since its rescue file was written.
type extent struct {
	results int
	failed  bool
}

func (s *Store) rescuesOf(ref Ref) string { return filepath.Join(s.RescueDir, ref.Project, ref.Stack) }

// rescue makes the rescue file hold what the store lacks. If that is nothing, it removes the file and gives nil.
func (j *Journal) rescue() *UnsavedError {
	if j.store.RescueDir == "" {
		return nil
	}
	j.rescuing.Lock()
	defer j.rescuing.Unlock()
	file := filepath.Join(j.store.rescuesOf(j.ref), j.id+".json")
	r, now := j.unsaved()
	if r.Records == 0 {
		if j.rescued != (extent{}) {
			_ = os.Remove(file) // One that stays is found to be spent.
			j.rescued = extent{}
		}
		return nil
	}
	var err error
	if now != j.rescued {
		if r.State, err = j.Replay(); err == nil {
			err = j.store.writeRescue(file, r)
		}
	}
	if err == nil {
		j.rescued = now
	}
	return &UnsavedError{File: file, Failure: err, Created: r.Created}
}

// unsaved gives a rescue without its state. Records is 0 if the store has every result.
func (j *Journal) unsaved() (Rescue, extent) {
	j.mu.Lock()
	defer j.mu.Unlock()
	r := Rescue{Format: rescueFormat, Stack: j.ref.String(), Journal: j.id, Base: j.baseHash, Created: []resource.URN{}}
	for _, ended := range j.results {
		if j.settled || ended.record <= j.durable {
			continue
		}
		r.Records = ended.record
		if state := j.entries[ended.record-1].State; state != nil && ended.kind == apitype.OperationTypeCreating {
			r.Created = append(r.Created, state.URN)
		}
	}
	return r, extent{len(j.results), j.failure != nil}
}

// settle follows the write that gave the store every result.
func (j *Journal) settle() {
	j.mu.Lock()
	j.settled = true
	j.mu.Unlock()
	_ = j.rescue()
}

// writeRescue replaces the file whole, durably, and for this user alone.
func (s *Store) writeRescue(file string, r Rescue) error {
	data, err := compactJSON{}.Marshal(r)
	if err != nil {
		return err
	}
	// The folder above may hold a state that a team shares.
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.RescueDir), 0o777), os.MkdirAll(filepath.Dir(file), 0o700)); err != nil {
		return err
	}
	_ = os.WriteFile(filepath.Join(s.RescueDir, ".gitignore"), []byte("*\n"), 0o600) // The results matter more.
	draft, err := os.CreateTemp(filepath.Dir(file), "draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	if err := errors.Join(draft.Close(), writeFile(draft.Name(), 0, data, synced)); err != nil {
		return err
	}
	return (&folder{root: s.RescueDir}).install(draft.Name(), file, synced)
}

// Rescues lists the stack's rescue files on this machine.
func (s *Store) Rescues(ref Ref) (files []string, err error) {
	if s.RescueDir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(s.rescuesOf(ref))
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			files = append(files, filepath.Join(s.rescuesOf(ref), entry.Name()))
		}
	}
	// In a checkout that several people use, one cannot take in the files of another.
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) {
		err = nil
	}
	return files, err
}

// TakeIn sees to it that the store has what a rescue file holds, and gives nil. The file may then be removed.
// If the stack was written since that update, it writes nothing, and gives the content for the caller to compare.
func (s *Store) TakeIn(ctx context.Context, ref Ref, file string) (overtaken *Rescue, err error) {
	r, err := readRescue(ref, file)
	if err != nil {
		return nil, err
	}
	v, err := s.observe(ctx, ref)
	switch {
	case err != nil:
		return nil, err
	case v.checkpoint.hash() != r.Base || slices.ContainsFunc(v.live(), func(j storedJournal) bool { return j.id != r.Journal }):
		r.Adjacent = len(v.entries) == 0 && slices.Contains(v.checkpoint.supersedes(), r.Journal)
		return r, nil
	case len(v.entries) >= r.Records:
		return nil, nil // The write that seemed to fail went through, and the journal may have gone on from there.
	}
	if len(v.live()) > 0 {
		if err := s.dropUnstarted(ctx, ref, r.State.Deployment); err != nil {
			return nil, err
		}
	}
	return nil, s.Write(ctx, ref, r.State)
}

// dropUnstarted takes out the operations whose start was in the write that hung. None runs before the journal has it.
func (s *Store) dropUnstarted(ctx context.Context, ref Ref, rescued *apitype.DeploymentV3) error {
	stored, err := s.Read(ctx, ref)
	if err != nil || stored == nil {
		return err
	}
	rescued.PendingOperations = slices.DeleteFunc(rescued.PendingOperations, func(op apitype.OperationV2) bool {
		return !slices.ContainsFunc(stored.Deployment.PendingOperations, func(begun apitype.OperationV2) bool {
			return begun.Type == op.Type && begun.Resource.URN == op.Resource.URN
		})
	})
	return nil
}

func readRescue(ref Ref, file string) (*Rescue, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var r Rescue
	// The format is read even if the rest does not fit.
	switch err = json.Unmarshal(data, &r); {
	case r.Format > rescueFormat:
		return nil, fmt.Errorf("%s has format %d, and this platc knows only %d. Nothing was changed. Upgrade platc", file, r.Format, rescueFormat)
	case err != nil:
	case r.Format != rescueFormat || r.State.Deployment == nil || r.Records <= 0:
		err = errors.New("it is no rescue file")
	case r.Stack != ref.String():
		err = fmt.Errorf("it is for %q", r.Stack)
	default:
		err = errors.Join(checkVersion(r.State.Version, r.State.Features), CheckURNs(r.State.Deployment))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot take in %s: %w. Nothing was changed. Move it away, and settle by hand what `platc recover` then lists", file, err)
	}
	return &r, nil
}
