package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/backend/secrets"
	"github.com/pulumi/pulumi/pkg/v3/display"
	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	pkgstack "github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

// eventReader turns the event stream of Pulumi's CLI into a session's steps.
type eventReader struct {
	pulumirpc.UnimplementedEventsServer
	session *session
	blind   config.Decrypter
	olds    map[resourceKey]*pkgresource.State

	open    map[stepKey][]Step
	aborted []Step // what was running when the run was killed, or its provider died
	ended   bool   // the engine got as far as its summary
	err     error
}

// resourceKey tells apart the objects of one URN while a replacement is under way.
type resourceKey struct {
	urn resource.URN
	id  resource.ID
}

type stepKey struct {
	op display.StepOp
	resourceKey
}

func newEventReader(s *session, base *deploy.Snapshot) *eventReader {
	blinding, _ := secrets.BlindingProvider.OfType(context.Background(), "", nil) // It cannot fail.
	r := &eventReader{session: s, blind: blinding.Decrypter(), olds: map[resourceKey]*pkgresource.State{}, open: map[stepKey][]Step{}}
	for _, res := range base.Resources {
		r.olds[resourceKey{res.URN, res.ID}] = res
	}
	return r
}

// during serves the reader, at the address that it gives to run, until all that was sent has been read.
func (r *eventReader) during(run func(eventLog string) error) error {
	stop := make(chan bool)
	server, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Cancel: stop, Init: func(s *grpc.Server) error {
		pulumirpc.RegisterEventsServer(s, r)
		return nil
	}})
	if err != nil {
		return err
	}
	err = run(fmt.Sprintf("tcp://127.0.0.1:%d", server.Port))
	close(stop)
	r.err = errors.Join(r.err, <-server.Done)
	r.closeOpenSteps()
	switch {
	case r.err != nil:
		return fmt.Errorf("reading pulumi's events: %w", r.err)
	case err == nil && !r.ended && r.session.stopping.Err() == nil:
		return errors.New("pulumi ended without telling of all its steps")
	}
	return err
}

func (r *eventReader) StreamEvents(stream pulumirpc.Events_StreamEventsServer) error {
	for {
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return stream.SendAndClose(&emptypb.Empty{})
		}
		if err != nil {
			return err // The CLI died, which its exit code says better.
		}
		var event apitype.EngineEvent
		if err = json.Unmarshal([]byte(request.GetEvent()), &event); err == nil {
			err = r.read(event)
		}
		if err != nil && r.err == nil {
			// A step that cannot be read cannot be permitted.
			r.err = err
			r.session.stop()
		}
	}
}

func (r *eventReader) read(event apitype.EngineEvent) error {
	switch {
	case event.DiagnosticEvent != nil:
		said := event.DiagnosticEvent
		r.session.diagnostic(resource.URN(said.URN), diag.Severity(said.Severity), said.Message)
	case event.ResourcePreEvent != nil:
		return r.begin(event.ResourcePreEvent.Metadata)
	case event.ResOutputsEvent != nil:
		return r.finish(event.ResOutputsEvent.Metadata)
	case event.ResOpFailedEvent != nil:
		if step, ok := r.take(event.ResOpFailedEvent.Metadata); ok {
			r.fail(step)
		}
	case event.SummaryEvent != nil:
		r.ended = true
	}
	return nil
}

func (r *eventReader) begin(event apitype.StepEventMetadata) error {
	step, err := r.describe(event)
	if err != nil {
		return err
	}
	// The step runs whatever the answer is, so it is shown either way.
	r.session.permit(step)
	r.session.started(step)
	// An update tells of a component's end only if it registers outputs, and its step does nothing that takes time.
	subject := event.New
	if subject == nil {
		subject = event.Old
	}
	if r.session.op == update && step.Op != deploy.OpDelete && (subject == nil || !subject.Custom) {
		r.session.finished(step, nil)
		return nil
	}
	key := r.key(event)
	r.open[key] = append(r.open[key], step)
	return nil
}

func (r *eventReader) finish(event apitype.StepEventMetadata) error {
	begun, ok := r.take(event)
	if !ok {
		return nil
	}
	step, err := r.describe(event)
	if err != nil {
		return err
	}
	step.Op = begun.Op
	r.session.finished(step, nil)
	return nil
}

func (r *eventReader) fail(step Step) {
	if r.session.killed.Err() != nil {
		r.aborted = append(r.aborted, step)
		r.session.finished(step, ErrKilled)
		return
	}
	failure := r.session.stepError(step.URN)
	if r.session.op == update && cutOff(failure) {
		r.aborted, failure = append(r.aborted, step), inDoubt(failure)
	} else if r.session.op == update && mayBeHalfDone(step) {
		r.aborted = append(r.aborted, step)
	}
	r.session.finished(step, failure)
}

// closeOpenSteps ends the steps of whose end the CLI said nothing: those that failed in a preview, or were cut off.
func (r *eventReader) closeOpenSteps() {
	var steps []Step
	for _, open := range r.open {
		steps = append(steps, open...)
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return strings.Compare(string(a.URN), string(b.URN)) })
	for _, step := range steps {
		r.fail(step)
	}
}

func (r *eventReader) key(event apitype.StepEventMetadata) stepKey {
	key := stepKey{op: display.StepOp(event.Op), resourceKey: resourceKey{urn: resource.URN(event.URN)}}
	if r.session.op == refresh {
		key.op = deploy.OpRefresh // It ends under the name of its result.
	}
	// An import learns its old state as it runs.
	if event.Old != nil && key.op != deploy.OpImport && key.op != deploy.OpImportReplacement {
		key.id = resource.ID(event.Old.ID)
	}
	return key
}

func (r *eventReader) take(event apitype.StepEventMetadata) (Step, bool) {
	key := r.key(event)
	open := r.open[key]
	if len(open) == 0 {
		return Step{}, false
	}
	if r.open[key] = open[1:]; len(open) == 1 {
		delete(r.open, key)
	}
	return open[0], true
}

func (r *eventReader) describe(event apitype.StepEventMetadata) (step Step, err error) {
	step = Step{Op: display.StepOp(event.Op), URN: resource.URN(event.URN)}
	step.Changed, step.Replaces = differences(event.DetailedDiff,
		func(d apitype.PropertyDiff) bool { return strings.HasSuffix(string(d.Kind), "-replace") }, event.Diffs, event.Keys)
	if step.Old, err = r.state(event.Old, r.olds); err != nil {
		return step, err
	}
	step.New, err = r.state(event.New, nil)
	return step, err
}

// state reads an event's view of a resource. What events leave out, such as dependencies, comes from the recorded state.
func (r *eventReader) state(event *apitype.StepEventStateMetadata, recorded map[resourceKey]*pkgresource.State) (*pkgresource.State, error) {
	if event == nil {
		return nil, nil
	}
	res := &pkgresource.State{Type: tokens.Type(event.Type), URN: resource.URN(event.URN), ID: resource.ID(event.ID)}
	if known := recorded[resourceKey{res.URN, res.ID}]; known != nil {
		res = known.Copy()
	}
	res.Custom, res.Delete, res.External = event.Custom, event.Delete, event.External
	res.Protect, res.RetainOnDelete, res.Taint = event.Protect, event.RetainOnDelete, event.Taint
	res.Parent, res.Provider, res.InitErrors = resource.URN(event.Parent), event.Provider, event.InitErrors
	var inputErr, outputErr error
	res.Inputs, inputErr = pkgstack.DeserializeProperties(event.Inputs, r.blind)
	res.Outputs, outputErr = pkgstack.DeserializeProperties(event.Outputs, r.blind)
	return res, errors.Join(inputErr, outputErr)
}

// keepPending records as pending what was cut off. The CLI records an operation as not having happened
// if its provider dies, or gives up between the cancel and the terminate that a kill consists of.
func (r *eventReader) keepPending(left *deploy.Snapshot) {
	for _, step := range r.aborted {
		switch step.Op {
		case deploy.OpCreate, deploy.OpCreateReplacement:
			addPending(left, pkgresource.NewOperation(step.New, pkgresource.OperationTypeCreating))
		case deploy.OpUpdate:
			addPending(left, pkgresource.NewOperation(step.New, pkgresource.OperationTypeUpdating))
		case deploy.OpDelete, deploy.OpDeleteReplaced:
			addPending(left, pkgresource.NewOperation(step.Old, pkgresource.OperationTypeDeleting))
		}
	}
}
