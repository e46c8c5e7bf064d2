package engine

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/providers"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// relay takes what a pooled process says to the run that it concerns.
//
// A run blanks only its own stack's secrets. So a message that names no resource, such as the output of a crash,
// is passed on only if it cannot hold those of another stack.
type relay struct {
	from   *process
	status bool
}

// audience is whose resources a process has seen. The config is no secret among the runs that share it.
type audience struct {
	stack   stackID
	several bool
	// warned is set once the runs have been told that they miss messages.
	warned bool
}

// confide notes that the process is about to see a resource of the run.
func (c *process) confide(b *borrower, about resource.URN) {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	if about.IsValid() {
		c.sample = about.Type()
	}
	if c.audience.stack == (stackID{}) {
		c.audience.stack = b.stack
	}
	c.audience.several = c.audience.several || c.audience.stack != b.stack
}

type delivery struct {
	to       *borrower
	severity diag.Severity
	message  *diag.Diag
}

func (r relay) Logf(severity diag.Severity, message *diag.Diag, args ...any) {
	if severity == diag.Debug {
		return // No run shows these, and each line of a plugin's output is one.
	}
	if !message.Raw {
		message = diag.StreamMessage(message.URN, fmt.Sprintf(message.Message, args...), message.StreamID)
	}
	for _, d := range r.from.address(severity, message) {
		d.to.log(r.status, d.severity, d.message)
	}
}

func (c *process) address(severity diag.Severity, message *diag.Diag) (deliveries []delivery) {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	// The URN that a process knows itself by is that of the first stack to configure it.
	if message.URN.IsValid() && !providers.IsProviderType(message.URN.Type()) {
		for b := range c.loans {
			if b.stack == stackOf(message.URN) {
				deliveries = append(deliveries, delivery{b, severity, message})
			}
		}
		return deliveries
	}
	grave := severity == diag.Warning || severity == diag.Error
	if c.audience.several {
		if !grave || c.audience.warned && c.standing < dropped {
			return nil
		}
		c.audience.warned, severity = true, diag.Warning
		message = diag.RawMessage("", fmt.Sprintf("the provider %s has a message that names no resource. It is not shown, since the provider "+
			"serves several stacks and it may hold a secret of any of them; run one stack by itself to see it", c.plugin.name()))
	}
	for b, held := range c.loans {
		if !c.audience.several && c.audience.stack != (stackID{}) && c.audience.stack != b.stack {
			continue
		}
		d := delivery{b, severity, message}
		if stackOf(message.URN) != b.stack {
			d.message = diag.StreamMessage("", message.Message, message.StreamID)
		}
		// An error fails a run, and one that has lost no call goes on with a new process.
		if severity == diag.Error && c.standing >= dropped && !held.lost {
			d.severity = diag.Warning
		}
		deliveries = append(deliveries, d)
	}
	return deliveries
}

func (b *borrower) log(status bool, severity diag.Severity, message *diag.Diag) {
	b.sinkMu.Lock()
	defer b.sinkMu.Unlock()
	sink := b.sink
	if status {
		sink = b.statusSink
	}
	if sink != nil {
		sink.Logf(severity, message)
	}
}

func (r relay) Debugf(d *diag.Diag, args ...any)   { r.Logf(diag.Debug, d, args...) }
func (r relay) Infof(d *diag.Diag, args ...any)    { r.Logf(diag.Info, d, args...) }
func (r relay) Infoerrf(d *diag.Diag, args ...any) { r.Logf(diag.Infoerr, d, args...) }
func (r relay) Warningf(d *diag.Diag, args ...any) { r.Logf(diag.Warning, d, args...) }
func (r relay) Errorf(d *diag.Diag, args ...any)   { r.Logf(diag.Error, d, args...) }
