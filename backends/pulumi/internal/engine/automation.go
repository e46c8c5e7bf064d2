package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// automate serves the session's program through the Automation API, and has operate run an engine against it.
// operate is given the address of the program's language runtime.
func automate(s *session, root string, at Location, operate func(client string) error) error {
	command := &automation{operate: operate}
	// Stopping is the drivers' job: the API would only abandon the engine.
	ctx := context.WithoutCancel(s.stopping)
	workspace, err := auto.NewLocalWorkspace(ctx, auto.WorkDir(root), auto.Program(s.program), auto.Pulumi(command))
	if err != nil {
		return err
	}
	stack, err := auto.SelectStack(ctx, at.Stack, workspace)
	if err != nil {
		return err
	}
	if s.op == preview {
		_, err = stack.Preview(ctx)
	} else {
		_, err = stack.Up(ctx)
	}
	if command.err != nil {
		return command.err
	}
	return err
}

// automation is the pulumi command as the Automation API sees it. Only a preview or an update reaches an engine.
// The calls around them fill in results that platc takes from the snapshot, and each would derive the key again.
type automation struct {
	operate func(client string) error
	err     error // operate's, before the API dresses it up
}

func (*automation) Version() semver.Version { return engineVersion() }

func (a *automation) Run(
	ctx context.Context, _ string, _ io.Reader, _, _ []io.Writer, _ []string, args ...string,
) (stdout, stderr string, code int, err error) {
	switch command := strings.Join(args[:min(2, len(args))], " "); {
	case command == "stack select":
		return "", "", 0, nil
	case command == "stack output":
		return "{}", "", 0, nil
	case command == "stack history":
		return "[]", "", 0, nil
	case flagValue(args, "--client") == "":
		return "", "", 1, fmt.Errorf("the Automation API asked for `pulumi %s`, which platc does not serve", command)
	}
	a.err = a.operate(flagValue(args, "--client"))
	if err := errors.Join(a.err, sendSummary(ctx, flagValue(args, "--event-log"))); err != nil {
		return "", "", 1, err
	}
	return "", "", 0, nil
}

func flagValue(args []string, name string) string {
	if i := slices.Index(args, name); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg, name+"="); ok {
			return value
		}
	}
	return ""
}

// sendSummary ends the API's event stream with the one event that it waits for after a preview.
func sendSummary(ctx context.Context, eventLog string) error {
	port, ok := strings.CutPrefix(eventLog, "tcp://localhost:")
	if !ok {
		return nil
	}
	conn, err := dial("127.0.0.1:" + port)
	if err != nil {
		return err
	}
	defer conn.Close()
	stream, err := pulumirpc.NewEventsClient(conn).StreamEvents(ctx)
	if err != nil {
		return err
	}
	if err := stream.Send(&pulumirpc.EventRequest{Event: `{"summaryEvent":{}}`}); err != nil {
		return err
	}
	_, err = stream.CloseAndRecv()
	return err
}

// dial connects to a server of this process, with no name lookup and no proxy.
func dial(address string) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
}
