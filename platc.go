// Package platc lets a Go program, such as an operator or a portal, do what the platc command does:
// check a platform, plan its stacks, and apply a plan that was approved.
//
// It runs the same code as the command, with the same guards: policies, protect, locks, stacks that read
// other stacks, and plans that have gone stale. A program calls [Init] first, and then [Open].
package platc

import (
	"context"
	"errors"
	"log"
	"os"
	"sync/atomic"

	"github.com/platc/platc/backends/pulumi"
	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/diag"
)

// Pulumi's own init routes the log package to a handler that discards everything,
// which would leave the program's log.Fatal without a word.
func init() {
	log.SetOutput(os.Stderr)
	log.SetFlags(log.LstdFlags)
}

var initialized atomic.Bool

// Init must be the first call in main, or in a test's TestMain.
//
// platc starts the program's own executable again: as a provider plugin, as Pulumi's CLI, and as a watchdog
// that ends the plugins if the program is killed. In such a process Init does that job and exits.
// In any other it returns at once.
func Init() {
	if code, ran := pulumi.Main(); ran {
		os.Exit(code)
	}
	initialized.Store(true)
}

// Options hold for every call on a Platform. The zero value gives the command's defaults.
type Options struct {
	// Orders is a folder of user files to read in place of the platform's users folder.
	Orders string
	// Jobs is how many stacks one call runs at once.
	Jobs int
}

// Platform is a folder with a platform.yaml. It is safe for concurrent use.
//
// Each call reads the files and the state afresh and keeps nothing open afterwards,
// so a Platform may live as long as the program, and never applies a spec that has since been edited.
type Platform struct {
	root    string
	options Options
}

// Open gives the platform whose platform.yaml is in dir. It does not read the spec yet.
func Open(dir string, o Options) (*Platform, error) {
	switch {
	case !initialized.Load():
		return nil, ErrNoInit
	case dir == "":
		return nil, invalid(`Open needs the platform's folder: give "." for the current one`)
	case o.Jobs < 0:
		return nil, invalid("Options.Jobs is negative")
	}
	root, err := workspace.Find(dir)
	if err != nil {
		return nil, classified(context.Background(), err)
	}
	return &Platform{root: root, options: o}, nil
}

// load compiles the files as they are now. The caller closes the result.
func (p *Platform) load(checkOnly bool) (*control.Platform, error) {
	// Without a root, the search for platform.yaml would start wherever the process happens to be.
	if p.root == "" {
		return nil, control.Usagef("a Platform must come from Open")
	}
	return control.Open(p.root, workspace.Options{Orders: p.options.Orders, Env: os.LookupEnv, CheckOnly: checkOnly})
}

// Check gives the mistakes and warnings of the platform and of some stacks, named as in [Request].
// It needs no state and no credentials. If there is more than warnings, the error is [ErrInvalid].
func (p *Platform) Check(ctx context.Context, stacks ...string) (Diagnostics, error) {
	var problems diag.List
	loaded, err := p.load(true)
	if err == nil {
		defer loaded.Close()
		problems, _, err = loaded.Check(ctx, stacks)
	}
	if early, ok := errors.AsType[diag.List](err); ok {
		problems = early
	} else if err == nil {
		err = problems.Err()
	}
	return problems, classified(ctx, err)
}
