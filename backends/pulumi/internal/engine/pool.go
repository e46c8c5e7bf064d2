package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/launch"
)

const (
	// poolSize is how many providers are kept, unless more than that have been in use at once.
	// Terraform's AWS provider takes 750 MB.
	poolSize = 6

	// shelfLife is the age after which no further run gets a process. A provider may log in once, as it is
	// configured, and the shortest sessions that services give last a quarter of an hour.
	shelfLife = 5 * time.Minute

	// straggling is how long a run that has ended waits for a call before it gives up on the process.
	straggling = 500 * time.Millisecond
)

// pool keeps providers running from one run to the next, and lends each to all the runs that would have started
// the same one. A process only ever hears of one config.
//
// The engine gets a standIn for each provider of a run. The run is a borrower, which has a loan on each
// process that its stand-ins have used, until it ends.
type pool struct {
	root     string
	watchdog *launch.Watchdog
	say      func(string)
	now      func() time.Time
	closing  sync.WaitGroup

	// mu also guards what processes and borrowers say that it does.
	mu        sync.Mutex
	processes []*process // the least recently used first
	size      int
	writes    writes
}

func newPool(root string, watchdog *launch.Watchdog) *pool {
	// Without its monotonic reading, a time also counts the hours for which a laptop has slept.
	now := func() time.Time { return time.Now().Round(0) }
	return &pool{root: root, watchdog: watchdog, now: now, size: poolSize}
}

// standing is how much use a process still is. It only ever gets worse.
type standing int

const (
	current standing = iota
	// retired goes on serving the runs that have it, and closes after the last.
	retired
	// dropped takes no further call, and closes as soon as nobody waits for an answer from it.
	dropped
	closed
)

// loan is one run's hold on a process.
type loan struct {
	calls int  // under way
	lost  bool // the process broke during one of them
}

// need describes the process that a stand-in is after.
type need struct {
	plugin *pluginProgram
	config digest
	// configure is nil if the process is only to answer questions about the config.
	configure *plugin.ConfigureRequest
	// restsOn are the resources that the provider depends on.
	restsOn []resource.URN
	// asked, which may be nil, has checked the config before. A provider's answer need not be what it was asked.
	asked *process
	// reach is who else may have the process.
	reach reach
}

// take finds or adds a process, and counts a call on it, which the caller ends with leave.
// unproven says that it was running before the borrower came, and so may have died unnoticed.
func (p *pool) take(b *borrower, n need) (found *process, unproven bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if b.ended {
		return nil, false, errStopped
	}
	for _, other := range slices.Clone(p.processes) {
		outdated := other.suits(b, n) && p.writes.outdate(other, b, n)
		if outdated || p.now().Sub(other.born) > shelfLife {
			p.demote(other, retired)
		}
		if outdated && other == n.asked {
			n.asked = nil
		}
	}
	if found = p.best(b, n); found == nil {
		found = newProcess(p, n, p.makeRoom())
		p.processes = append(p.processes, found)
	} else {
		unproven = found.loans[b] == nil
	}
	if found.loans[b] == nil {
		found.loans[b], b.has = &loan{}, append(b.has, found)
	}
	found.loans[b].calls++
	found.restrict(b, n.reach)
	if n.configure != nil {
		found.dedicate(b, n)
		// What was started only to check a config, which then proved to be that of another, leaves its questions to that one.
		if spare := n.asked; spare != nil && spare != found && spare.configured == nil {
			found.known = append(found.known, spare.known...)
			p.demote(spare, retired)
		}
	}
	return found, unproven, nil
}

// best prefers a process that nobody else can use, and then one that is configured.
func (p *pool) best(b *borrower, n need) (best *process) {
	rank := func(c *process) int {
		switch {
		case c.reach != everyone:
			return 2
		case c.configured != nil:
			return 1
		}
		return 0
	}
	for _, c := range p.processes {
		if c.suits(b, n) && (best == nil || rank(c) > rank(best)) {
			best = c
		}
	}
	return best
}

// makeRoom closes idle processes until one more fits, and gives them. If all are in use the pool grows,
// since the runs would have had that many without it.
func (p *pool) makeRoom() (evicted []*process) {
	for len(p.processes) >= p.size {
		idle := slices.IndexFunc(p.processes, func(c *process) bool { return len(c.loans) == 0 })
		if idle < 0 {
			p.size = len(p.processes) + 1
			break
		}
		evicted = append(evicted, p.processes[idle])
		p.demote(p.processes[idle], closed)
	}
	return evicted
}

// demote lowers a process's standing to at least this, and closes it if that is due. The caller holds mu.
func (p *pool) demote(c *process, to standing) {
	if c.standing == closed {
		return
	}
	c.standing = max(c.standing, to)
	if c.standing == retired && len(c.loans) == 0 || c.standing == dropped && !c.awaited() {
		c.standing = closed
	}
	if c.standing == closed {
		p.processes = slices.DeleteFunc(p.processes, func(other *process) bool { return other == c })
		p.closing.Go(c.close)
	}
}

// enter counts a call on a process that the borrower has, unless that takes no more.
func (p *pool) enter(b *borrower, c *process, r reach) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if b.ended || c.standing >= dropped || c.loans[b] == nil || !c.canRestrict(b, r) {
		return false
	}
	c.restrict(b, r)
	c.loans[b].calls++
	return true
}

// leave ends a call. A process that it has found broken is dropped, and has said its last words when this returns,
// unless others still wait for it.
func (p *pool) leave(b *borrower, c *process, broken bool) {
	p.mu.Lock()
	to := current
	if held := c.loans[b]; held != nil {
		held.calls--
		held.lost = held.lost || broken
	}
	if broken {
		to = dropped
	}
	p.demote(c, to)
	isClosed := c.standing == closed
	b.answered.Broadcast()
	p.mu.Unlock()
	if broken && isClosed {
		<-c.gone
	}
}

// reject ends the loan of a process that was found dead before it did anything for the borrower.
func (p *pool) reject(b *borrower, c *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(c.loans, b)
	p.demote(c, dropped)
	b.answered.Broadcast()
}

func (p *pool) retire(c *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.demote(c, retired)
}

func (p *pool) isClosed(c *process) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return c.standing == closed
}

// close returns once every process has ended. No run is left by then.
func (p *pool) close() {
	p.mu.Lock()
	for _, c := range slices.Clone(p.processes) {
		p.demote(c, closed)
	}
	p.mu.Unlock()
	p.closing.Wait()
}
