package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"
	"github.com/pulumi/pulumi/pkg/v3/secrets/passphrase"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/platc/platc/backends/pulumi/internal/keys"
	"github.com/platc/platc/backends/pulumi/internal/launch"
	"github.com/platc/platc/backends/pulumi/internal/state"
)

// Options configure an Engine.
type Options struct {
	// Root is the platform's folder.
	Root string
	// CLI names an installed pulumi to run instead of the engine inside platc.
	CLI string
}

// Location says where a stack is kept.
type Location struct {
	// Platform salts the digest key, so that guesses at one passphrase are of no use against another platform.
	Platform string
	// State is a Pulumi backend URL. It defaults to .platc/state, and a relative file:// URL starts at the platform's folder.
	State string
	// Organization owns the stack in Pulumi Cloud. Empty means the caller's default one.
	Organization    string
	SecretsProvider string
	Project, Stack  string
}

func (l Location) ref() state.Ref { return state.Ref{Project: l.Project, Stack: l.Stack} }

// Engine opens the stacks of one platform, which share its stores, keys and running providers. It is safe for concurrent use.
type Engine struct {
	root       string
	viaCLI     bool
	ring       *keys.Ring
	command    func() ([]string, error)
	scratchKey func() (scratchKey, error)

	closed   context.Context
	close    context.CancelFunc
	runs     sync.WaitGroup
	watchdog launch.Watchdog
	pool     *pool
	// mock is nil unless the engine is Mocked.
	mock func(pkg string) plugin.Provider

	mu     sync.Mutex
	stores map[string]func() (*state.Store, error)

	// defaultOrganizations are the caller's, by state URL. asking guards them.
	defaultOrganizations map[string]string
	asking               sync.Mutex
}

var errClosed = errors.New("the engine is closed")

// New does no work until a stack is opened.
func New(options Options) *Engine {
	root, err := filepath.Abs(options.Root)
	if err != nil {
		root = options.Root
	}
	e := &Engine{
		root:    root,
		viaCLI:  options.CLI != "",
		ring:    keys.New(root, os.LookupEnv),
		command: sync.OnceValues(func() ([]string, error) { return pulumiCommand(options.CLI) }),
		scratchKey: sync.OnceValues(func() (key scratchKey, err error) {
			key.phrase = rand.Text()
			_, key.manager, err = passphrase.NewPassphraseSecretsManager(key.phrase)
			return key, err
		}),
		stores:               map[string]func() (*state.Store, error){},
		defaultOrganizations: map[string]string{},
	}
	e.pool = newPool(root, &e.watchdog)
	e.closed, e.close = context.WithCancel(context.Background())
	return e
}

// Announce names who is told of a plugin that is slow to start. It comes before any run.
func (e *Engine) Announce(say func(string)) { e.pool.say = say }

// Close kills the runs that are left, waits until they are recorded and all plugins are gone, and closes the stores.
func (e *Engine) Close() {
	e.mu.Lock()
	e.close()
	stores := e.stores
	e.stores = nil
	e.mu.Unlock()
	e.runs.Wait()
	e.pool.close()
	e.watchdog.Dismiss()
	for _, open := range stores {
		if store, err := open(); err == nil {
			_ = store.Close() // Every write was complete when it returned.
		}
	}
}

// inBackground starts work that Close waits for.
func (e *Engine) inBackground(work func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed.Err() == nil {
		e.runs.Go(work)
	}
}

// Open reads and writes nothing of the stack, which need not exist.
func (e *Engine) Open(ctx context.Context, at Location) (Stack, error) {
	if err := tokens.ValidateProjectName(at.Project); err != nil {
		return nil, fmt.Errorf("the project %q: %w", at.Project, err)
	}
	if _, err := tokens.ParseStackName(at.Stack); err != nil {
		return nil, fmt.Errorf("the stack %q: %w", at.Stack, err)
	}
	var err error
	if at.State, err = e.resolve(at.State); err != nil {
		return nil, err
	}
	s := &stack{engine: e, at: at}
	if !state.SelfManaged(at.State) {
		s.storage = &service{stack: s}
		return s, nil
	}
	if s.store, err = e.store(ctx, at.State); err != nil {
		return nil, err
	}
	s.storage = s.store
	return s, nil
}

// List gives the stacks that are kept under a state URL, sorted. In Pulumi Cloud it keeps to the organization, as in a Location.
func (e *Engine) List(ctx context.Context, stateURL, organization string) ([]state.Ref, error) {
	stateURL, err := e.resolve(stateURL)
	if err != nil {
		return nil, err
	}
	if !state.SelfManaged(stateURL) {
		return e.listService(ctx, stateURL, organization)
	}
	store, err := e.store(ctx, stateURL)
	if err != nil {
		return nil, err
	}
	return store.List(ctx)
}

// store opens each URL once, and lets others wait for that. A failure is not kept,
// except silence for a minute: each stack of a command would else wait for it in turn.
func (e *Engine) store(ctx context.Context, stateURL string) (*state.Store, error) {
	e.mu.Lock()
	if e.closed.Err() != nil {
		e.mu.Unlock()
		return nil, errClosed
	}
	open := e.stores[stateURL]
	if open == nil {
		open = sync.OnceValues(func() (*state.Store, error) {
			store, err := state.Open(ctx, stateURL)
			forget := func() {
				e.mu.Lock()
				defer e.mu.Unlock()
				delete(e.stores, stateURL)
			}
			switch {
			case err == nil:
				store.RescueDir = filepath.Join(e.root, ".platc", "rescue")
			case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
				time.AfterFunc(time.Minute, forget)
			default:
				forget()
			}
			return store, err
		})
		e.stores[stateURL] = open
	}
	e.mu.Unlock()
	return open()
}

// resolve gives a state URL that means the same from any directory, to platc and to Pulumi's CLI.
func (e *Engine) resolve(stateURL string) (string, error) {
	if stateURL == "" {
		return fileURL(filepath.Join(e.root, ".platc", "state")), nil
	}
	rest, isFile := strings.CutPrefix(stateURL, "file://")
	if !isFile {
		if state.SelfManaged(stateURL) || strings.HasPrefix(stateURL, "https://") || strings.HasPrefix(stateURL, "http://") {
			return stateURL, nil
		}
		return "", errors.New("the state URL must start with file://, s3://, gs://, azblob:// or postgres://, or with https:// for Pulumi Cloud")
	}
	dir, query, err := state.SplitFileURL(rest)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(e.root, dir)
	}
	if query != "" {
		return fileURL(dir) + "?" + query, nil
	}
	return fileURL(dir), nil
}

func fileURL(dir string) string {
	path := "/" + strings.TrimPrefix(filepath.ToSlash(filepath.Clean(dir)), "/")
	return "file://" + (&url.URL{Path: path}).EscapedPath()
}
