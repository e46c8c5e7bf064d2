// Package launch starts plugins, so that none keeps platc waiting for ever and none outlives it.
package launch

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	ps "github.com/mitchellh/go-ps"
	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/env"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

const (
	limitVariable = "PLATC_PLUGIN_TIMEOUT"
	// markVariable is in a plugin's environment, since Pulumi keeps the process to itself until it has started.
	markVariable = "PLATC_PLUGIN_START"

	// slow is when a wait gets its watchdog, and worrying when the user hears of it.
	slow     = 200 * time.Millisecond
	worrying = 5 * time.Second
	// dying is how long a killed plugin has to end the wait for it.
	dying = 2 * time.Second
	// forever keeps a limit that is meant as none from overflowing.
	forever = 10_000 * time.Hour
	// lenience is how many times the limit of a start a plugin has for later work. The bridge downloads its provider then.
	lenience = 10
)

// abandoned is the error of a wait whose plugin could not be ended.
type abandoned struct{ error }

// Abandoned reports whether Provider has left its plugin running, for the watchdog to end with platc.
// The host must then stay open, since closing it waits for every start.
func Abandoned(err error) bool { return errors.As(err, new(abandoned)) }

// Start is one start of one plugin.
type Start struct {
	name, mark string
	say        func(string)
}

// New starts nothing. say may be nil.
func New(name string, say func(string)) Start { return Start{name: name, mark: rand.Text(), say: say} }

// Provider starts the plugin on the context's host, with the variables of e, which may be nil.
func (s Start) Provider(ctx *plugin.Context, spec workspace.PluginDescriptor, e env.Env) (provider plugin.Provider, err error) {
	variables := env.MapStore{}
	if e != nil && e.GetStore() != nil {
		maps.Insert(variables, e.GetStore().Values())
	}
	variables[markVariable] = s.mark
	started := make(chan plugin.Provider, 1)
	err = s.await("start", 1, func() error {
		provider, err := ctx.Host.Provider(ctx, spec, env.NewEnv(variables))
		started <- provider
		return err
	})
	if err != nil {
		return nil, err
	}
	return <-started, nil
}

// Await runs work that the started plugin must do before it is of use. what completes "waiting for the plugin to".
func (s Start) Await(what string, work func() error) error { return s.await(what, lenience, work) }

func (s Start) await(what string, times time.Duration, work func() error) error {
	limit, err := time.ParseDuration(cmp.Or(os.Getenv(limitVariable), "1m"))
	if err != nil || limit <= 0 {
		return fmt.Errorf("%s must be a time, such as 90s or 5m", limitVariable)
	}
	limit = min(limit, forever) * times
	done := make(chan error, 1)
	go func() { done <- work() }()

	var watchdog Watchdog
	guard, tell, giveUp := time.After(slow), time.After(min(worrying, limit/2)), time.After(limit)
	for {
		select {
		case err := <-done:
			watchdog.Dismiss()
			return err
		case <-guard:
			watchdog.Update()
			guard = time.After(time.Second) // On a busy machine the process may not have been there yet.
		case <-tell:
			if s.say != nil {
				s.say(fmt.Sprintf("Waiting for the plugin %s to %s, for at most %s.", s.name, what, limit))
			}
		case <-giveUp:
			err := fmt.Errorf("platc gave up waiting for the plugin %s to %s after %s; %s gives it longer", s.name, what, limit, limitVariable)
			s.kill()
			// This also keeps the watchdog's pipe from the collector. Once that closes, it kills every plugin.
			ended := make(chan struct{})
			go func() {
				<-done
				watchdog.Dismiss()
				close(ended)
			}()
			select {
			case <-ended:
				return err
			case <-time.After(dying):
				return abandoned{err}
			}
		}
	}
}

// kill ends the plugin and all that it has started, where it can find them.
func (s Start) kill() {
	processes, _ := ps.Processes()
	for _, process := range processes {
		if hasMark(process.Pid(), s.mark) {
			kill(process.Pid())
		}
	}
}

// hasMark reports whether a process has a mark that starts with the text. Only Linux tells.
func hasMark(id int, mark string) bool {
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", id))
	return bytes.Contains(environment, []byte(markVariable+"="+mark))
}
