package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/platc/platc/internal/model/progress"
)

// grace is how long a killed run may take to save its state and release its locks.
const grace = 5 * time.Second

// echo is how long after the first signal further ones count as that same one. timeout(1) signals its child and then
// the child's group, and wrappers such as sudo pass on a Ctrl-C that platc has had from the terminal already.
const echo = time.Second

// watchSignals gives a context that the first interrupt ends. The second closes a.kill.
func (a *app) watchSignals() (context.Context, func()) {
	// Left alone, a write to a closed pipe would end the process in mid-apply. Ignoring the signal would pass that on to children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	interrupts := make(chan os.Signal, 2)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	hangups := make(chan os.Signal, 1)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(hangups, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	a.kill = make(chan struct{})
	go func() {
		// A closing terminal sends several hangups, and none of them means "at once".
		select {
		case <-interrupts:
		case <-hangups:
		}
		cancel()
		if a.writing.Load() {
			go a.announce("Interrupted. Running steps will finish, and the state will be saved. Interrupt again to stop at once.")
			for first := time.Now(); time.Since(first) < echo; {
				<-interrupts
			}
			go a.announce("Stopping at once. `platc status` will show what was left unfinished.")
		}
		close(a.kill)
		time.Sleep(grace)
		os.Exit(exitInterrupted)
	}()
	return ctx, cancel
}

// announce may block for as long as stderr does.
func (a *app) announce(text string) {
	if display := a.display.Load(); display != nil {
		display.Event(progress.Event{Kind: progress.Message, Text: text})
	} else {
		fmt.Fprintln(a.errOut, text)
	}
}
