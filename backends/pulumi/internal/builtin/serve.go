package builtin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	sdkproperty "github.com/pulumi/pulumi/sdk/v3/go/property"
	sdkprovider "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/emptypb"
)

// Main serves the provider to an installed Pulumi CLI. The process must exit when it returns, which kills its commands.
//
// SIGINT never reaches a running command or ends its request. It is how Pulumi dismisses a plugin, though,
// so Main returns once those requests are done: ignoring it outright would add five seconds to every run.
func Main() error {
	root, err := findRoot()
	if err != nil {
		return err
	}
	done, parent := make(chan error, 2), os.Getppid()
	go func() {
		awaitParent(parent)
		done <- errors.New("the Pulumi engine went away")
	}()
	go func() {
		done <- sdkprovider.Main(Package, func(*sdkprovider.HostClient) (pulumirpc.ResourceProviderServer, error) {
			return versionless{plugin.NewProviderServer(remote{New(root)})}, nil
		})
	}()
	return <-done
}

// versionless answers for Pulumi's server, which panics on a provider without a version.
type versionless struct {
	pulumirpc.ResourceProviderServer
}

func (versionless) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{}, nil
}

// remote puts the result of a partial failure into its error. Pulumi's server would drop it, and the object with it.
type remote struct{ plugin.Provider }

func (p remote) Create(ctx context.Context, req plugin.CreateRequest) (plugin.CreateResponse, error) {
	response, err := p.Provider.Create(ctx, req)
	return response, withResult(err, response.ID, response.Properties)
}

func (p remote) Update(ctx context.Context, req plugin.UpdateRequest) (plugin.UpdateResponse, error) {
	response, err := p.Provider.Update(ctx, req)
	return response, withResult(err, req.ID, response.Properties)
}

func withResult(err error, id resource.ID, outputs sdkproperty.Map) error {
	failure, isPartial := errors.AsType[*plugin.InitError](err)
	if !isPartial {
		return err
	}
	properties, err := plugin.MarshalProperties(resource.ToResourcePropertyMap(outputs), plugin.MarshalOptions{KeepSecrets: true})
	return rpcerror.WithDetails(rpcerror.New(codes.Unknown, errors.Join(failure, err).Error()),
		&pulumirpc.ErrorResourceInitFailed{Id: string(id), Properties: properties, Reasons: failure.Reasons})
}

func findRoot() (string, error) {
	if root := os.Getenv("PLATC_ROOT"); root != "" {
		return filepath.Abs(root)
	}
	start, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for folder := start; ; folder = filepath.Dir(folder) {
		for _, name := range []string{"platform.yaml", "platform.yml"} {
			if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
				return folder, nil
			}
		}
		if folder == filepath.Dir(folder) {
			return start, nil
		}
	}
}

// awaitParent returns when the process that started this one is gone.
func awaitParent(parent int) {
	if runtime.GOOS == "windows" {
		// Windows keeps the dead parent's id, but lets anyone wait for a process.
		if process, err := os.FindProcess(parent); err == nil {
			if _, err := process.Wait(); err == nil {
				return
			}
		}
	}
	for os.Getppid() == parent {
		time.Sleep(200 * time.Millisecond)
	}
}
