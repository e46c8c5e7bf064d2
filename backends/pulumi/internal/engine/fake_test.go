package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/platc/platc/internal/testing/testbed"
)

const (
	fakePlugin = "pulumi-resource-fake"
	fakeBridge = "pulumi-resource-" + bridgePlugin
)

// TestMain lets the test binary stand in for platc, and for a provider's plugin.
func TestMain(m *testing.M) {
	if code, ran := Main(); ran {
		os.Exit(code)
	}
	run := func() (int, error) { return runTests(m) }
	if name := filepath.Base(os.Args[0]); name == fakePlugin || name == fakeBridge {
		run = serveFake
	}
	code, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "engine-test-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	errs := []error{os.Symlink(self, filepath.Join(dir, fakePlugin)), os.Symlink(self, filepath.Join(dir, fakeBridge))}
	for _, entry := range append(testbed.Env(), "PULUMI_HOME="+dir, "PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH")) {
		name, value, _ := strings.Cut(entry, "=")
		errs = append(errs, os.Setenv(name, value))
	}
	if err := errors.Join(errs...); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

func serveFake() (int, error) {
	if err := note("starts", os.Getpid()); err != nil {
		return 0, err
	}
	provider := &fake{}
	provider.canceled, provider.cancel = context.WithCancel(context.Background())
	server, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(s *grpc.Server) error {
		pulumirpc.RegisterResourceProviderServer(s, provider)
		return nil
	}})
	if err != nil {
		return 0, err
	}
	fmt.Println(server.Port)
	return 0, <-server.Done
}

// fake is a provider whose resources do what their inputs say. Its files are relative, so they show where it runs.
//
//	gate     Create writes GATE.reached, then waits for GATE.open
//	fail     Create fails with this text
//	partial  Create fails with this text, having made the object, and quotes the input `value`
//	die      Create ends the process
//	say      Create logs this text twice: about the resource, and about none
//	key      a change replaces
//	file     Read takes the output `content` from this file, and finds nothing without it
//
// It notes its process id in the file `starts`, and the setting `login` in `checks` and in NAME.login for each Create.
type fake struct {
	pulumirpc.UnimplementedResourceProviderServer
	canceled context.Context
	cancel   func()
	login    atomic.Value
}

func (*fake) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "1.0.0"}, nil
}

// CheckConfig keeps what it has checked, as the bridge does.
func (f *fake) CheckConfig(_ context.Context, r *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	f.login.Store(r.News.GetFields()["login"].GetStringValue())
	return &pulumirpc.CheckResponse{Inputs: r.News}, note("checks", f.login.Load())
}

func (f *fake) Configure(_ context.Context, r *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	f.login.Store(r.Args.GetFields()["login"].GetStringValue())
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true}, nil
}

// Cancel aborts what is running, as the providers that are bridged from Terraform do.
func (f *fake) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	f.cancel()
	return &emptypb.Empty{}, nil
}

func (*fake) Check(_ context.Context, r *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	if reason := r.News.Fields["invalid"].GetStringValue(); reason != "" {
		return &pulumirpc.CheckResponse{Failures: []*pulumirpc.CheckFailure{{Property: "invalid", Reason: reason}}}, nil
	}
	inputs := &structpb.Struct{Fields: map[string]*structpb.Value{"checked": structpb.NewBoolValue(true)}}
	proto.Merge(inputs, r.News)
	return &pulumirpc.CheckResponse{Inputs: inputs}, nil
}

func (*fake) Diff(_ context.Context, r *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	diff := &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE, HasDetailedDiff: true, DetailedDiff: map[string]*pulumirpc.PropertyDiff{}}
	for name, kind := range map[string]pulumirpc.PropertyDiff_Kind{"value": pulumirpc.PropertyDiff_UPDATE, "key": pulumirpc.PropertyDiff_UPDATE_REPLACE} {
		if proto.Equal(r.OldInputs.Fields[name], r.News.Fields[name]) {
			continue
		}
		diff.Changes, diff.DetailedDiff[name] = pulumirpc.DiffResponse_DIFF_SOME, &pulumirpc.PropertyDiff{Kind: kind}
		if kind == pulumirpc.PropertyDiff_UPDATE_REPLACE {
			diff.Replaces = []string{name}
		}
	}
	return diff, nil
}

func (f *fake) Create(ctx context.Context, r *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	inputs := r.Properties.Fields
	if err := errors.Join(note(r.Name+".login", f.login.Load()), say(ctx, r.Urn, inputs["say"].GetStringValue())); err != nil {
		return nil, err
	}
	if gate := inputs["gate"].GetStringValue(); gate != "" {
		if err := os.WriteFile(gate+".reached", fmt.Append(nil, os.Getpid()), 0o600); err != nil {
			return nil, err
		}
		for !exists(gate + ".open") {
			if err := errors.Join(ctx.Err(), f.canceled.Err()); err != nil {
				return nil, err
			}
			time.Sleep(5 * time.Millisecond)
		}
	}
	if inputs["die"].GetBoolValue() {
		fmt.Fprintln(os.Stderr, "last words")
		os.Exit(1)
	}
	if reason := inputs["fail"].GetStringValue(); reason != "" {
		return nil, errors.New(reason)
	}
	if reason := inputs["partial"].GetStringValue(); reason != "" {
		return nil, rpcerror.WithDetails(rpcerror.New(codes.Unknown, reason),
			&pulumirpc.ErrorResourceInitFailed{Id: rand.Text(), Properties: r.Properties, Reasons: []string{reason, inputs["value"].String()}})
	}
	return &pulumirpc.CreateResponse{Id: rand.Text(), Properties: r.Properties}, nil
}

func (*fake) Read(_ context.Context, r *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	if file := r.Inputs.GetFields()["file"].GetStringValue(); file != "" {
		if !exists(file) {
			return &pulumirpc.ReadResponse{}, nil
		}
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		r.Properties.Fields["content"] = structpb.NewStringValue(string(content))
	}
	return &pulumirpc.ReadResponse{Id: r.Id, Properties: r.Properties, Inputs: r.Inputs}, nil
}

func (*fake) Update(_ context.Context, r *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	return &pulumirpc.UpdateResponse{Properties: r.News}, nil
}

func (*fake) Delete(context.Context, *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

// Construct makes a component with one child of the built-in provider.
func (*fake) Construct(ctx context.Context, r *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	conn, err := dial(r.MonitorEndpoint)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	monitor := pulumirpc.NewResourceMonitorClient(conn)
	group, err := monitor.RegisterResource(ctx, &pulumirpc.RegisterResourceRequest{Type: r.Type, Name: r.Name, Parent: r.Parent})
	if err != nil {
		return nil, err
	}
	_, err = monitor.RegisterResource(ctx, &pulumirpc.RegisterResourceRequest{
		Type: "platc:index:Random", Name: r.Name + "-child", Parent: group.Urn, Custom: true, Object: r.Inputs,
	})
	return &pulumirpc.ConstructResponse{Urn: group.Urn}, err
}

func note(file string, line any) error {
	f, err := os.OpenFile(file, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(f, line)
	return errors.Join(err, f.Close())
}

func say(ctx context.Context, urn, text string) error {
	if text == "" {
		return nil
	}
	conn, err := dial(os.Args[len(os.Args)-1])
	if err != nil {
		return err
	}
	defer conn.Close()
	for about, message := range map[string]string{urn: "named " + text, "": "unnamed " + text} {
		request := &pulumirpc.LogRequest{Severity: pulumirpc.LogSeverity_WARNING, Urn: about, Message: message}
		if _, err := pulumirpc.NewEngineClient(conn).Log(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
