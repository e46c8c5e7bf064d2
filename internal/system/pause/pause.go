// Package pause waits: for a delay, and then until a command or a URL says that it may go on.
package pause

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

// What a zero Every and a zero Timeout stand for.
const (
	DefaultEvery   = 5 * time.Second
	DefaultTimeout = 10 * time.Minute
)

// Pause is a delay, then a condition to poll. The timeout starts when the delay ends.
type Pause struct {
	// At is empty for a pause that was read from the state.
	At                    diag.Span
	Delay, Every, Timeout time.Duration
	// Until is null, a map of run and environment, or a map of http and status.
	Until value.Value
}

// Wait returns nil only once the pause is over. If ctx ends first, the error is that of ctx.
// A command runs in dir.
func (p Pause) Wait(ctx context.Context, dir string) error {
	if !p.Until.Known() {
		return errors.New("the condition to wait for is not known yet")
	}
	if err := Sleep(ctx, p.Delay); err != nil || p.Until.IsNull() {
		return err
	}
	timeout := cmp.Or(p.Timeout, DefaultTimeout)
	polling, stop := context.WithTimeout(ctx, timeout)
	defer stop()

	last := "it never answered"
	for {
		err := p.probe(polling, dir)
		if err == nil {
			return ctx.Err()
		}
		if polling.Err() == nil {
			last = "last answer: " + err.Error()
		}
		if Sleep(polling, cmp.Or(p.Every, DefaultEvery)) != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("timed out after %s waiting until %s; %s", timeout, p.Condition(), last))
		}
	}
}

// Sleep waits for a duration, or until ctx ends and then gives its error.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err()
}
