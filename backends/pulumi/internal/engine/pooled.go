package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/platc/platc/backends/pulumi/internal/launch"
	"github.com/platc/platc/backends/pulumi/internal/packages"
)

// reach is which runs may use a process. It only ever narrows.
type reach int

const (
	everyone reach = iota
	oneStack
	oneRun
)

// process is a provider's plugin in the pool. It has a plugin host to itself, so that it outlives
// the run that started it, and so that its messages are known to be its own.
type process struct {
	pool   *pool
	plugin *pluginProgram
	born   time.Time

	context func() (*plugin.Context, error)
	// started starts the plugin on its first call, for which all others wait.
	started func() (plugin.Provider, error)
	gone    chan struct{}
	// abandoned is set for a plugin that neither started nor could be ended.
	abandoned atomic.Bool

	checkMu sync.Mutex
	checked map[digest]checkedConfig

	// The pool's mutex guards these.
	standing   standing
	loans      map[*borrower]*loan
	known      []digest // the forms of its config: as written, and as the provider has checked it
	configured *dedication
	reach      reach
	owner      *borrower // the run that has narrowed its reach
	audience   audience
	sample     tokens.Type // of a resource that it has seen
}

// dedication is the one Configure that a process gets.
type dedication struct {
	config digest
	by     *borrower
	// writes is how many the command had made by then.
	writes int
	// done configures the process on its first call, for which all others wait.
	done func() error
	// cutOff is set, under the pool's mutex, for a provider that has given up on its service for good.
	cutOff bool
}

type checkedConfig struct {
	response plugin.CheckConfigResponse
	err      error
}

// newProcess gives one that starts when those that have made room for it are gone.
func newProcess(p *pool, n need, evicted []*process) *process {
	c := &process{
		pool: p, plugin: n.plugin, born: p.now(), gone: make(chan struct{}),
		checked: map[digest]checkedConfig{}, loans: map[*borrower]*loan{}, known: []digest{n.config},
	}
	c.context = sync.OnceValues(func() (*plugin.Context, error) {
		sink, statusSink := relay{c, false}, relay{c, true}
		host, err := newPluginHost(context.Background(), sink, statusSink, nil)
		if err != nil {
			return nil, err
		}
		ctx, err := plugin.NewContextWithRoot(context.Background(), sink, statusSink, host, p.root, p.root, nil, false, nil, nil, nil, nil, nil)
		if err != nil {
			_ = host.Close()
		}
		return ctx, err
	})
	c.started = sync.OnceValues(func() (plugin.Provider, error) {
		for _, old := range evicted {
			<-old.gone
		}
		return c.start()
	})
	return c
}

func (c *process) start() (plugin.Provider, error) {
	ctx, err := c.context()
	if err != nil {
		return nil, err
	}
	parameter := c.plugin.parameter
	if parameter != nil && c.plugin.spec.Name == bridgePlugin {
		if err := packages.Obtainable(parameter.Value); err != nil {
			return nil, err
		}
	}
	start := launch.New(c.plugin.name(), c.pool.say)
	provider, err := start.Provider(ctx, c.plugin.spec, c.plugin.env)
	c.abandoned.Store(launch.Abandoned(err))
	c.pool.watchdog.Update()
	if err == nil && parameter != nil {
		err = start.Await("make its package", func() error {
			_, err := provider.Parameterize(ctx.Request(), plugin.ParameterizeRequest{Parameters: parameter})
			return err
		})
	}
	return provider, err
}

// close has nothing to report: a plugin that will not go is killed, and the host's servers hold nothing.
func (c *process) close() {
	defer close(c.gone)
	if ctx, err := c.context(); err == nil && !c.abandoned.Load() {
		_ = ctx.Host.Close()
		_ = ctx.Close()
	}
}

// checkConfig asks each question once. Some providers test a login only the first time, and would pass it after that.
func (c *process) checkConfig(ctx context.Context, provider plugin.Provider, r plugin.CheckConfigRequest) (plugin.CheckConfigResponse, error) {
	question := checkDigest(r)
	c.checkMu.Lock()
	defer c.checkMu.Unlock()
	answer, asked := c.checked[question]
	if !asked {
		answer.response, answer.err = provider.CheckConfig(ctx, r)
		c.checked[question] = answer
	}
	if answer.err != nil || len(answer.response.Failures) > 0 {
		c.pool.retire(c)
	}
	return answer.response, answer.err
}

func isAlive(provider plugin.Provider) bool {
	_, err := provider.GetPluginInfo(context.Background())
	return err == nil
}

// soundsDead goes by gRPC's words, which the bridge passes on when it has outlived its Terraform provider.
func soundsDead(err error) bool {
	return err != nil && (cutOff(err) || strings.Contains(err.Error(), "code = Unavailable"))
}

// answers says whether the process still works. The Terraform provider behind a bridge is the largest process
// around, and so the first to be killed when memory runs out. Validating an empty resource reaches it, and no service.
func (c *process) answers(provider plugin.Provider) bool {
	c.pool.mu.Lock()
	sample := c.sample
	c.pool.mu.Unlock()
	if c.plugin.spec.Name != bridgePlugin || sample == "" {
		return isAlive(provider)
	}
	_, err := provider.Check(context.Background(), plugin.CheckRequest{URN: probeURN(sample), AllowUnknowns: true})
	return err == nil || !soundsDead(err) && isAlive(provider)
}

// probeURN belongs to no stack, since a name cannot have a space, so what is logged about it reaches no run.
func probeURN(of tokens.Type) resource.URN {
	return resource.NewURN("no stack", "platc", "", of, "probe")
}

// The caller of each method below holds the pool's mutex.

func (c *process) suits(b *borrower, n need) bool {
	switch {
	case c.standing >= dropped, c.standing == retired && c != n.asked:
		return false
	case c.plugin.id != n.plugin.id, c.reach != everyone && c.owner.stack != b.stack, !c.canRestrict(b, n.reach):
		return false
	case n.configure != nil && c.configured != nil:
		return c.configured.config == n.config
	}
	return c == n.asked || slices.Contains(c.known, n.config)
}

// dedicate settles the config of a process that has none yet.
func (c *process) dedicate(b *borrower, n need) {
	if c.configured != nil {
		return
	}
	d := &dedication{config: n.config, by: b, writes: c.pool.writes.count}
	d.done = sync.OnceValue(func() error {
		provider, err := c.started()
		if err == nil {
			_, err = provider.Configure(context.Background(), *n.configure)
		}
		if err == nil && c.plugin.isKubernetes() && !reachesCluster(provider) {
			c.pool.mu.Lock()
			defer c.pool.mu.Unlock()
			d.cutOff = true
		}
		return err
	})
	c.configured, c.known = d, append(c.known, n.config)
}

// canRestrict says whether the process can be narrowed to this reach without taking it from anyone.
func (c *process) canRestrict(b *borrower, to reach) bool {
	if to <= c.reach {
		return true
	}
	// A provider may refer to itself by the URN and id that it was configured with.
	if to == oneRun && c.configured != nil && c.configured.by != b {
		return false
	}
	for other := range c.loans {
		if other != b && (to == oneRun || other.stack != b.stack) {
			return false
		}
	}
	return true
}

func (c *process) restrict(b *borrower, to reach) {
	if to > c.reach {
		c.reach, c.owner = to, b
	}
	if to == oneRun {
		c.standing = max(c.standing, retired)
	}
}

// awaited says whether a run that is still going has a call under way.
func (c *process) awaited() bool {
	for b, held := range c.loans {
		if held.calls > 0 && !b.ended {
			return true
		}
	}
	return false
}
