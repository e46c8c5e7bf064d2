package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/pkg/v3/backend"
	"github.com/pulumi/pulumi/pkg/v3/backend/diy/unauthenticatedregistry"
	"github.com/pulumi/pulumi/pkg/v3/registry"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/env"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
	"github.com/platc/platc/backends/pulumi/internal/packages"
)

const (
	builtinPlugin = "pulumi-resource-" + builtin.Package

	// inlineRuntime stands for Pulumi's `client` runtime, whose connection the engine would never close.
	inlineRuntime = "platc-inline"
)

// host is Pulumi's plugin host, with the program and the built-in provider served from this process,
// and all other providers from the pool.
type host struct {
	plugin.Host
	session *session
	engine  *Engine
	program plugin.LanguageRuntime
	// borrower is the run in the pool of providers.
	borrower *borrower

	// faults holds the built-in provider's errors by URN, which the engine only hands on as text.
	faults sync.Map

	mu       sync.Mutex
	builtins []plugin.Provider
	signaled bool
}

func newPluginHost(ctx context.Context, sink, statusSink diag.Sink, debug plugin.DebugContext) (plugin.Host, error) {
	packages := registry.NewOnDemandRegistry(func() (registry.Registry, error) {
		return unauthenticatedregistry.New(sink, env.Global()), nil
	})
	return backend.DefaultHostFactory(packages)(ctx, sink, statusSink, debug)
}

// open is an engine.HostFactory.
func (h *host) open(ctx context.Context, sink, statusSink diag.Sink, debug plugin.DebugContext) (plugin.Host, error) {
	inner, err := newPluginHost(ctx, sink, statusSink, debug)
	if err != nil {
		return nil, err
	}
	h.Host, h.borrower = inner, h.engine.pool.borrower(h.session.op, sink, statusSink)
	// The session ends this context at the latest, when the run has no process left to kill.
	context.AfterFunc(h.session.killed, h.borrower.kill)
	return h, nil
}

// shutDown returns once no provider works for the run any more.
func (h *host) shutDown() {
	if h.Host != nil {
		h.borrower.giveBack()
		_ = h.Close() // Only the host's own log server can fail to stop, and it holds nothing.
	}
}

func (h *host) LanguageRuntime(ctx *plugin.Context, runtime string) (plugin.LanguageRuntime, error) {
	if runtime == inlineRuntime {
		return inlineProgram{h.program, h}, nil
	}
	return h.Host.LanguageRuntime(ctx, runtime)
}

func (h *host) ResolvePlugin(ctx *plugin.Context, spec workspace.PluginDescriptor) (*workspace.PluginInfo, error) {
	if spec.Name == builtin.Package || h.engine.mock != nil {
		return &workspace.PluginInfo{Name: spec.Name, Kind: spec.Kind, Version: spec.Version}, nil
	}
	return h.Host.ResolvePlugin(ctx, spec)
}

func (h *host) Provider(ctx *plugin.Context, spec workspace.PluginDescriptor, e env.Env) (plugin.Provider, error) {
	provider, err := h.start(ctx, spec, e)
	if err != nil || provider == nil {
		return nil, err
	}
	if spec.Name == bridgePlugin {
		provider = terraform{provider}
	}
	return intermediary{absentCopies{provider, h.engine.root}, &h.session.run}, nil
}

func (h *host) start(ctx *plugin.Context, spec workspace.PluginDescriptor, e env.Env) (plugin.Provider, error) {
	if h.engine.mock != nil {
		return h.engine.mock(spec.Name), nil
	}
	if spec.Name == builtin.Package {
		return h.builtin()
	}
	path, err := h.locate(ctx, spec)
	if err != nil {
		return nil, err
	}
	return &standIn{
		run: h.borrower, before: h.session.run.Snapshot, bridged: spec.Name == bridgePlugin, need: need{plugin: newPluginProgram(spec, path, e)},
	}, nil
}

// locate finds a plugin's program, and downloads it if need be.
func (h *host) locate(ctx *plugin.Context, spec workspace.PluginDescriptor) (string, error) {
	// Someone who debugs a provider has started it by hand.
	if port, err := plugin.GetProviderAttachPort(tokens.Package(spec.Name)); port != nil || err != nil {
		return "", err
	}
	path, err := workspace.GetPluginPath(ctx.Base(), ctx.Diag, spec, nil)
	if _, missing := errors.AsType[*workspace.MissingError](err); !missing {
		return path, err
	}
	spec.Checksums = storedChecksums(h.session.run.Snapshot, spec)
	if err := packages.Verifiable(spec); err != nil {
		return "", missingPlugin(spec, err.Error())
	}
	if env.DisableAutomaticPluginAcquisition.Value() {
		return "", missingPlugin(spec, "downloads are switched off by PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION")
	}
	h.Log(diag.Info, "", "downloading the provider "+packages.Label(spec), 0)
	if err := packages.Download(h.session.stopping, spec); err != nil {
		return "", missingPlugin(spec, "its download failed: "+err.Error())
	}
	return workspace.GetPluginPath(ctx.Base(), ctx.Diag, spec, nil)
}

// missingPlugin wraps no workspace.MissingError, on which the engine would try a download of its own.
func missingPlugin(spec workspace.PluginDescriptor, why string) error {
	return fmt.Errorf("the provider %s is not installed, and %s; %s", packages.Label(spec), why, packages.ByHand(spec))
}

func (h *host) builtin() (plugin.Provider, error) {
	provider := builtin.New(h.engine.root)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.builtins = append(h.builtins, provider)
	if h.signaled {
		if err := provider.SignalCancellation(context.Background()); err != nil {
			return nil, err
		}
	}
	return builtinProvider{provider, h}, nil
}

// SignalCancellation only cuts the built-in waits short. Real providers take the signal as a demand
// to abort what they are doing, and a run that is stopping wants those operations finished and recorded.
func (h *host) SignalCancellation() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.signaled = true
	var errs []error
	for _, provider := range h.builtins {
		errs = append(errs, provider.SignalCancellation(context.Background()))
	}
	return errors.Join(errs...)
}

// killable gives a context that also ends when the run is killed.
func (h *host) killable(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	release := context.AfterFunc(h.session.killed, cancel)
	return ctx, func() {
		release()
		cancel()
	}
}

// inlineProgram is the Automation API's language runtime.
type inlineProgram struct {
	plugin.LanguageRuntime
	host *host
}

func (p inlineProgram) Run(ctx context.Context, info plugin.RunInfo) (string, bool, error) {
	ctx, done := p.host.killable(ctx)
	defer done()
	// A kill ends this call while deletes still run, and the engine would close the events that they report to.
	defer p.host.session.sweeper.Load().close()
	info.Args = []string{p.host.ServerAddr()} // where the program sends its log
	return p.LanguageRuntime.Run(ctx, info)
}

// builtinProvider makes the built-in provider's calls end on a kill, as a plugin's do when it is closed.
type builtinProvider struct {
	plugin.Provider
	host *host
}

func callBuiltin[Request, Response any](
	ctx context.Context, h *host, urn resource.URN, call func(context.Context, Request) (Response, error), request Request,
) (Response, error) {
	ctx, done := h.killable(ctx)
	defer done()
	response, err := call(ctx, request)
	if urn != "" {
		h.borrower.wrote(urn)
	}
	if err != nil && urn != "" {
		h.faults.Store(urn, err)
	}
	return response, err
}

func (p builtinProvider) Create(ctx context.Context, r plugin.CreateRequest) (plugin.CreateResponse, error) {
	return callBuiltin(ctx, p.host, r.URN, p.Provider.Create, r)
}

func (p builtinProvider) Update(ctx context.Context, r plugin.UpdateRequest) (plugin.UpdateResponse, error) {
	return callBuiltin(ctx, p.host, r.URN, p.Provider.Update, r)
}

func (p builtinProvider) Delete(ctx context.Context, r plugin.DeleteRequest) (plugin.DeleteResponse, error) {
	return callBuiltin(ctx, p.host, r.URN, p.Provider.Delete, r)
}

func (p builtinProvider) Read(ctx context.Context, r plugin.ReadRequest) (plugin.ReadResponse, error) {
	return callBuiltin(ctx, p.host, "", p.Provider.Read, r)
}

func (p builtinProvider) Invoke(ctx context.Context, r plugin.InvokeRequest) (plugin.InvokeResponse, error) {
	return callBuiltin(ctx, p.host, "", p.Provider.Invoke, r)
}
