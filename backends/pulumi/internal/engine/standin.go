package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	sdkproperty "github.com/pulumi/pulumi/sdk/v3/go/property"
)

// errProviderClosed is in the error of a call whose process was closed under it, for the sake of another run.
var errProviderClosed = errors.New("its provider was stopped before it had answered")

// standIn is what the engine takes for a provider that it has started. It gets a process from the pool
// only when it learns the config, and another if that one breaks.
type standIn struct {
	plugin.UnimplementedProvider
	run *borrower
	// before is the state that the run started from.
	before  *deploy.Snapshot
	bridged bool

	mu      sync.Mutex
	need    need
	process *process
}

// Close leaves the process to the end of the run.
func (*standIn) Close() error { return nil }

// SignalCancellation is not passed on, since it would abort the calls of every run.
func (*standIn) SignalCancellation(context.Context) error { return nil }

func (s *standIn) Parameterize(_ context.Context, r plugin.ParameterizeRequest) (plugin.ParameterizeResponse, error) {
	parameter, ok := r.Parameters.(*plugin.ParameterizeValue)
	if !ok {
		return plugin.ParameterizeResponse{}, errors.New("a package must be parameterized by value")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.need.plugin = s.need.plugin.with(parameter)
	return plugin.ParameterizeResponse{Name: parameter.Name, Version: parameter.Version}, nil
}

// aim makes the next call find a process for this config.
func (s *standIn) aim(provider resource.URN, config sdkproperty.Map, configure *plugin.ConfigureRequest) {
	s.run.identify(provider)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.need.config, s.need.configure = configDigest(s.run.pool.root, config), configure
	s.need.restsOn = s.run.foundations(s.before, provider)
	s.need.asked, s.process = s.process, nil
}

// CheckConfig goes only to a process of that very config. The bridge, for one, works with the last that it has checked.
func (s *standIn) CheckConfig(ctx context.Context, r plugin.CheckConfigRequest) (plugin.CheckConfigResponse, error) {
	s.aim(r.URN, r.News, nil)
	// The bridge only validates a config, which is half of the time that Terraform's AWS provider takes to start.
	// What the state holds has passed that, under this version. A login is tested by Configure.
	if s.bridged && unchanged(r.Olds, r.News) {
		return plugin.CheckConfigResponse{Properties: r.Olds}, nil
	}
	return through(s, everyone, func(c *process, provider plugin.Provider) (plugin.CheckConfigResponse, error) {
		if r.Olds.Len() > 0 && !unchanged(r.Olds, r.News) {
			c.confide(s.run, "") // The old config is the stack's own.
		}
		return c.checkConfig(ctx, provider, r)
	})
}

func (s *standIn) DiffConfig(ctx context.Context, r plugin.DiffConfigRequest) (plugin.DiffConfigResponse, error) {
	if !r.OldInputs.Equals(r.NewInputs) {
		return forward(ctx, s, everyone, "", plugin.Provider.DiffConfig, r) // The old config is the stack's own.
	}
	return through(s, everyone, func(_ *process, provider plugin.Provider) (plugin.DiffConfigResponse, error) {
		return provider.DiffConfig(ctx, r)
	})
}

func (s *standIn) Configure(_ context.Context, r plugin.ConfigureRequest) (plugin.ConfigureResponse, error) {
	var urn resource.URN
	if r.URN != nil {
		urn = *r.URN
	}
	s.aim(urn, r.Inputs, &r)
	return through(s, everyone, func(*process, plugin.Provider) (plugin.ConfigureResponse, error) {
		return plugin.ConfigureResponse{}, nil
	})
}

// enter gives a process that is ready, with a call counted on it.
func (s *standIn) enter(r reach) (*process, plugin.Provider, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pool := s.run.pool
	s.need.reach = max(s.need.reach, r)
	if s.process != nil && pool.enter(s.run, s.process, s.need.reach) {
		provider, _ := s.process.started() // It has started well, or the stand-in would not have it.
		return s.process, provider, nil
	}
	for {
		c, unproven, err := pool.take(s.run, s.need)
		if err != nil {
			return nil, nil, err
		}
		provider, err := c.started()
		if err == nil && unproven && !c.answers(provider) {
			pool.reject(s.run, c)
			continue
		}
		if err == nil && s.need.configure != nil {
			err = c.configured.done()
		}
		if err != nil {
			pool.leave(s.run, c, true)
			return nil, nil, err
		}
		s.process = c
		return c, provider, nil
	}
}

// through makes one call on the stand-in's process.
func through[Response any](s *standIn, r reach, call func(*process, plugin.Provider) (Response, error)) (Response, error) {
	c, provider, err := s.enter(r)
	if err != nil {
		var none Response
		return none, err
	}
	response, err := call(c, provider)
	broken := false
	switch _, partial := errors.AsType[*plugin.InitError](err); {
	case err == nil, partial:
	case s.run.pool.isClosed(c):
		err = fmt.Errorf("%w: %w", errProviderClosed, err)
	default:
		broken = soundsDead(err) || !isAlive(provider)
	}
	s.run.pool.leave(s.run, c, broken)
	return response, err
}

// forward makes a call that may tell the process secrets of the stack. It is about a resource, or about none.
func forward[Request, Response any](
	ctx context.Context, s *standIn, r reach, about resource.URN,
	method func(plugin.Provider, context.Context, Request) (Response, error), request Request,
) (Response, error) {
	return through(s, r, func(c *process, provider plugin.Provider) (Response, error) {
		c.confide(s.run, about)
		return method(provider, ctx, request)
	})
}

func (s *standIn) Check(ctx context.Context, r plugin.CheckRequest) (plugin.CheckResponse, error) {
	return forward(ctx, s, reachOfCheck(r.URN), r.URN, plugin.Provider.Check, r)
}

func (s *standIn) Diff(ctx context.Context, r plugin.DiffRequest) (plugin.DiffResponse, error) {
	return forward(ctx, s, everyone, r.URN, plugin.Provider.Diff, r)
}

func (s *standIn) Create(ctx context.Context, r plugin.CreateRequest) (plugin.CreateResponse, error) {
	defer s.run.wrote(r.URN)
	return forward(ctx, s, everyone, r.URN, plugin.Provider.Create, r)
}

func (s *standIn) Update(ctx context.Context, r plugin.UpdateRequest) (plugin.UpdateResponse, error) {
	defer s.run.wrote(r.URN)
	return forward(ctx, s, everyone, r.URN, plugin.Provider.Update, r)
}

func (s *standIn) Delete(ctx context.Context, r plugin.DeleteRequest) (plugin.DeleteResponse, error) {
	defer s.run.wrote(r.URN)
	return forward(ctx, s, everyone, r.URN, plugin.Provider.Delete, r)
}

func (s *standIn) Read(ctx context.Context, r plugin.ReadRequest) (plugin.ReadResponse, error) {
	return forward(ctx, s, everyone, r.URN, plugin.Provider.Read, r)
}

func (s *standIn) List(ctx context.Context, r plugin.ListRequest) (*plugin.ListStream, error) {
	return forward(ctx, s, oneRun, "", plugin.Provider.List, r) // The stream outlasts the call.
}

func (s *standIn) Invoke(ctx context.Context, r plugin.InvokeRequest) (plugin.InvokeResponse, error) {
	return forward(ctx, s, everyone, "", plugin.Provider.Invoke, r)
}

func (s *standIn) Construct(ctx context.Context, r plugin.ConstructRequest) (plugin.ConstructResponse, error) {
	return forward(ctx, s, reachOfComponent(string(r.Type)), "", plugin.Provider.Construct, r)
}

func (s *standIn) Call(ctx context.Context, r plugin.CallRequest) (plugin.CallResponse, error) {
	return forward(ctx, s, reachOfComponent(string(r.Tok)), "", plugin.Provider.Call, r)
}

func (s *standIn) GetSchema(ctx context.Context, r plugin.GetSchemaRequest) (plugin.GetSchemaResponse, error) {
	return forward(ctx, s, everyone, "", plugin.Provider.GetSchema, r)
}

func (s *standIn) GetMapping(ctx context.Context, r plugin.GetMappingRequest) (plugin.GetMappingResponse, error) {
	return forward(ctx, s, everyone, "", plugin.Provider.GetMapping, r)
}

func (s *standIn) GetMappings(ctx context.Context, r plugin.GetMappingsRequest) (plugin.GetMappingsResponse, error) {
	return forward(ctx, s, everyone, "", plugin.Provider.GetMappings, r)
}

func (s *standIn) GetPluginInfo(ctx context.Context) (plugin.PluginInfo, error) {
	return through(s, everyone, func(_ *process, provider plugin.Provider) (plugin.PluginInfo, error) {
		return provider.GetPluginInfo(ctx)
	})
}
