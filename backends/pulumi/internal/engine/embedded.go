package engine

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/pulumi/pulumi/pkg/v3/display"
	"github.com/pulumi/pulumi/pkg/v3/engine"
	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/pkg/v3/util/cancel"
	"github.com/pulumi/pulumi/sdk/v3/go/common/constant"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/platc/platc/backends/pulumi/internal/builtin"
)

// inProcess is one run of Pulumi's engine in this process.
type inProcess struct {
	session *session
	engine  *Engine
	at      Location
	// snapshot is the engine's to edit. A refresh leaves its result there.
	snapshot *deploy.Snapshot
	// manager records an update, and is nil in a dry run.
	manager engine.SnapshotManager

	changes display.ResourceChanges
}

func (r *inProcess) run() error {
	r.changes = display.ResourceChanges{}
	if r.session.op == refresh {
		return r.operate(nil)
	}
	return automate(r.session, r.engine.root, r.at, func(client string) error {
		conn, err := dial(client)
		if err != nil {
			return err
		}
		defer conn.Close()
		return r.operate(plugin.NewLanguageRuntimeClient(inlineRuntime, pulumirpc.NewLanguageRuntimeClient(conn)))
	})
}

func (r *inProcess) operate(program plugin.LanguageRuntime) error {
	s := r.session
	name, err := tokens.ParseStackName(r.at.Stack)
	if err != nil {
		return err
	}
	plugins := &host{session: s, engine: r.engine, program: program}
	watcher := &stepWatcher{SnapshotManager: r.manager, session: s, host: plugins, changes: r.changes, slots: newSlots(s.stopping, s.parallel())}
	own := &sweeper{watcher: watcher, snapshot: r.snapshot}
	s.sweeper.Store(own)
	s.run.Replacements.open(r.snapshot)

	events, heard := make(chan engine.Event, 256), make(chan struct{})
	go func() {
		defer close(heard)
		watcher.listen(events)
	}()
	// The engine is never terminated while it runs, because it would then return with its steps still going.
	// Afterwards that is what ends its goroutines.
	scope, source := cancel.NewContext(context.Background())
	defer context.AfterFunc(s.stopping, func() {
		own.close() // The engine would close the providers under steps that it does not know.
		source.Cancel()
	})()
	defer func() {
		own.close()
		plugins.shutDown()
		source.Terminate()
		close(events)
		<-heard
	}()

	perform := engine.Update
	if s.op == refresh {
		perform = engine.Refresh
	}
	_, _, err = perform(
		engine.UpdateInfo{
			Root:    r.engine.root,
			Project: &workspace.Project{Name: tokens.PackageName(r.at.Project), Runtime: workspace.NewProjectRuntimeInfo(inlineRuntime, nil)},
			Target:  &deploy.Target{Name: name, Organization: "organization", Decrypter: config.NopDecrypter, Snapshot: r.snapshot},
		},
		&engine.Context{Cancel: scope, Events: events, SnapshotManager: watcher, BackendClient: noOtherStacks{}},
		engine.UpdateOptions{
			Parallel:             r.workers(),
			Targets:              s.targets(),
			ReplaceTargets:       deploy.NewUrnTargetsFromUrns(slices.Clone(s.run.Replace)),
			HostFactory:          plugins.open,
			ExecKind:             constant.ExecKindAutoInline,
			SkipPluginPreInstall: true, // The host fetches a plugin when it is first used.
		},
		s.op != update,
	)
	return err
}

// workers is how many steps the engine may take up at once. A barrier occupies one while it waits, so where
// there are barriers, the slots alone set the limit.
func (r *inProcess) workers() int32 {
	isBarrier := func(state *pkgresource.State) bool { return state.Type == builtin.BarrierType }
	if r.session.op == update && slices.ContainsFunc(r.snapshot.Resources, isBarrier) {
		return math.MaxInt32
	}
	return r.session.parallel()
}

// noOtherStacks refuses Pulumi's stack references, which would read a stack without platc ordering the two.
type noOtherStacks struct{}

var errStackReference = errors.New("stack references are not supported; read the other stack with a `platc:stack` lookup")

func (noOtherStacks) GetStackOutputs(context.Context, string, func(error) error) (property.Map, error) {
	return property.Map{}, errStackReference
}

func (noOtherStacks) GetStackResourceOutputs(context.Context, string) (property.Map, error) {
	return property.Map{}, errStackReference
}
