package engine

import (
	"slices"
	"sync"
	"time"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// stackID is the part of a URN that tells the stacks of a platform apart.
type stackID struct{ project, stack string }

func stackOf(urn resource.URN) stackID {
	if !urn.IsValid() {
		return stackID{}
	}
	return stackID{string(urn.Project()), string(urn.Stack())}
}

// borrower is one run as the pool knows it.
type borrower struct {
	pool *pool
	op   operation

	// The pool's mutex guards these.
	stack    stackID
	has      []*process
	ended    bool
	answered *sync.Cond // signalled when a call ends
	// registered has the names and edges of the entries that the run has written.
	registered []*pkgresource.State

	// The engine's sinks must not be used once the run is over.
	sinkMu           sync.Mutex
	sink, statusSink diag.Sink
}

func (p *pool) borrower(op operation, sink, statusSink diag.Sink) *borrower {
	return &borrower{pool: p, op: op, answered: sync.NewCond(&p.mu), sink: sink, statusSink: statusSink}
}

// identify takes the run's stack from the URN of one of its providers.
func (b *borrower) identify(provider resource.URN) {
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	b.stack = stackOf(provider)
}

// kill closes the run's processes, which is the only way to abort their calls. Those of other runs end up in doubt.
func (b *borrower) kill() {
	p := b.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	b.ended = true
	for _, c := range b.has {
		p.demote(c, closed)
	}
}

// giveBack ends the run's loans. No call of the run is running when it returns, so none can go on changing
// things after the stack's lock has passed to someone else.
//
// A call that has outlasted its `timeouts` ends only with its process. Other runs then move to a new one,
// and the old one closes when it has answered the calls that they had made.
func (b *borrower) giveBack() {
	p := b.pool
	p.mu.Lock()
	b.awaitCalls(straggling)
	b.ended = true
	for _, c := range b.has {
		if b.calls(c) > 0 {
			p.demote(c, dropped)
		}
	}
	for b.busy() {
		b.answered.Wait()
	}
	var ending []*process
	for _, c := range b.has {
		if c.standing == closed {
			ending = append(ending, c)
		}
	}
	p.mu.Unlock()
	for _, c := range ending {
		<-c.gone
	}

	p.mu.Lock()
	for _, c := range b.has {
		delete(c.loans, b)
		if at := slices.Index(p.processes, c); at >= 0 {
			p.processes = append(slices.Delete(p.processes, at, at+1), c)
		}
		p.demote(c, current)
	}
	b.has = nil
	p.mu.Unlock()

	b.sinkMu.Lock()
	defer b.sinkMu.Unlock()
	b.sink, b.statusSink = nil, nil
}

func (b *borrower) calls(c *process) int {
	if held := c.loans[b]; held != nil {
		return held.calls
	}
	return 0
}

func (b *borrower) busy() bool {
	return slices.ContainsFunc(b.has, func(c *process) bool { return b.calls(c) > 0 })
}

// awaitCalls waits for a while until no call is under way. The caller holds the pool's mutex.
func (b *borrower) awaitCalls(limit time.Duration) {
	expired := false
	timer := time.AfterFunc(limit, func() {
		b.pool.mu.Lock()
		defer b.pool.mu.Unlock()
		expired = true
		b.answered.Broadcast()
	})
	defer timer.Stop()
	for b.busy() && !expired {
		b.answered.Wait()
	}
}
