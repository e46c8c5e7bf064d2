package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/engine"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/state"
	"github.com/platc/platc/internal/model/shape"
)

// Unsaved says how to go on from a run whose error tells of results that the store lacks, and is nil for any other.
// It names the new objects of left, since a machine of CI takes its files with it and leaves only the log.
func (r *Report) Unsaved(err error, left *ledger.Ledger) error {
	unsaved, ok := errors.AsType[*state.UnsavedError](err)
	if !ok {
		return nil
	}
	var created []*ledger.Entry
	for _, urn := range unsaved.Created {
		if e := left.Live(urn); e != nil {
			created = append(created, e)
		}
	}
	lines := append([]string{"once the store works again, run `platc recover " + r.stack.Program.Stack.String() + "` in this checkout"}, describeCreated(left, created)...)
	return errors.New(r.Redactor.Text(strings.Join(lines, "\n")))
}

// describeCreated has a line for each real object, with the id that `recover --adopt` takes where that can be shown.
func describeCreated(l *ledger.Ledger, created []*ledger.Entry) (lines []string) {
	redactor := newRedactor(l, nil)
	for _, e := range created {
		switch {
		case e.Role != ledger.Object || e.Type == shape.RandomToken:
		case e.Type.Package() == builtin.Package:
			lines = append(lines, e.Address+" was created")
		default:
			lines = append(lines, e.Address+" was created, with the id "+redactor.Text(string(e.ID)))
		}
	}
	slices.Sort(lines)
	return lines
}

func (s *Stack) takeInRescues(ctx context.Context) error {
	files, err := s.Engine.Rescues()
	errs := []error{err}
	for _, file := range files {
		overtaken, err := s.Engine.TakeIn(ctx, file)
		if err == nil && overtaken != nil {
			err = s.admitRescued(ctx, file, overtaken)
		}
		if err == nil {
			err = os.Remove(file)
		}
		errs = append(errs, Classify(err))
	}
	return errors.Join(errs...)
}

// admitRescued settles the creates that are still pending in a stack that was written since the file was.
// It fails if the stack then lacks an object. An update or a delete needs no help: the next plan sees to it.
func (s *Stack) admitRescued(ctx context.Context, file string, overtaken *engine.Overtaken) error {
	l, _, err := s.Read(ctx, s.Engine.Load)
	if err != nil {
		return err
	}
	pending := len(l.Pending)
	var strays []*ledger.Entry
	for _, created := range overtaken.Created {
		at := slices.IndexFunc(l.Pending, func(op pkgresource.Operation) bool {
			return op.Type == pkgresource.OperationTypeCreating && op.Resource.URN == created.URN
		})
		switch {
		case at >= 0 && overtaken.Adjacent:
			// What it depends on is as the stack has it now.
			settled := l.Pending[at].Resource.Copy()
			settled.ID, settled.Outputs, settled.InitErrors = created.ID, created.Outputs, created.InitErrors
			l.Pending = slices.Delete(l.Pending, at, at+1)
			l.Admit(&ledger.Entry{State: settled})
		// An id alone proves nothing: every random password has "none", and two servers may each have a role "app".
		case slices.ContainsFunc(l.Entries, func(e *ledger.Entry) bool { return e.URN == created.URN && e.ID == created.ID }):
		default:
			strays = append(strays, &ledger.Entry{State: created, Place: l.Locate(created, l.PlaceOf(created.Parent))})
		}
	}
	if len(l.Pending) < pending {
		if err := s.Engine.Save(ctx, l.Snapshot()); err != nil {
			return err
		}
	}
	// The redactor has to know their secrets too.
	l.Entries = append(l.Entries, strays...)
	if lines := describeCreated(l, strays); len(lines) > 0 {
		return fmt.Errorf("the state of %s has changed since %s was written, and may lack these:\n%s\n"+
			"  help: move that file away, which lets this checkout write again, and then adopt or delete each", s.Program.Stack, file, strings.Join(lines, "\n"))
	}
	return nil
}
