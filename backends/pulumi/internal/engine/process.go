package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/pkg/v3/secrets/cloud"
	"github.com/pulumi/pulumi/pkg/v3/secrets/passphrase"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/cmdutil"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

const backendVariable = "PULUMI_BACKEND_URL"

// pulumiCommand finds the CLI: the installed one if it was asked for, and else this executable.
func pulumiCommand(installed string) ([]string, error) {
	if installed == "" {
		self, err := os.Executable()
		return []string{self, hiddenCommand}, err
	}
	path, err := exec.LookPath(installed)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, fmt.Errorf("PLATC_PULUMI must name a pulumi executable; unset it to use the engine inside platc: %w", err)
	}
	ask := exec.Command(path, "version")
	ask.Env = append(os.Environ(), "PULUMI_SKIP_UPDATE_CHECK=true")
	out, err := ask.Output()
	if err != nil {
		return nil, fmt.Errorf("PLATC_PULUMI: `%s version` failed: %w", path, err)
	}
	// The first release that streams its events over gRPC.
	oldest := semver.Version{Major: 3, Minor: 206}
	if found, err := semver.ParseTolerant(string(out)); err != nil || found.LT(oldest) {
		return nil, fmt.Errorf("PLATC_PULUMI: %s gives its version as %q, and platc needs %s or newer", path, bytes.TrimSpace(out), oldest)
	}
	return []string{path}, nil
}

// project is a temporary Pulumi project, in which the CLI works on one stack. It holds no secret.
type project struct {
	dir     string
	at      Location
	command []string
	env     []string
}

func (e *Engine) newProject(at Location, sealing *apitype.SecretsProvidersV1, env []string) (*project, error) {
	command, err := e.command()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "platc-")
	if err != nil {
		return nil, err
	}
	p := &project{dir: dir, at: at, command: command}
	p.env = append(os.Environ(),
		backendVariable+"="+at.State,
		"PULUMI_STACK="+at.name(),
		"PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_SKIP_CHECKPOINTS=false",
		"PULUMI_DEBUG_COMMANDS=true", // for --event-log
		"PLATC_ROOT="+e.root,
		"PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"),
	)
	p.env = append(p.env, env...)
	settings := workspace.Project{
		Name: tokens.PackageName(at.Project),
		// Any other runtime would need a language's plugin. Each run that has a program brings the real address.
		Runtime: workspace.NewProjectRuntimeInfo("client", map[string]any{"address": "127.0.0.1:0"}),
		Main:    e.root, // where providers run
	}
	if err := errors.Join(settings.Save(filepath.Join(dir, "Pulumi.yaml")), p.configure(sealing), linkBuiltin(dir)); err != nil {
		p.remove()
		return nil, err
	}
	return p, nil
}

func (p *project) remove() { _ = os.RemoveAll(p.dir) }

func linkBuiltin(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	link := filepath.Join(dir, builtinPlugin)
	if runtime.GOOS != "windows" {
		return os.Symlink(self, link)
	}
	// Windows lets few users make links, and locks a running executable under each of its names.
	content, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return os.WriteFile(link+".exe", content, 0o700) //nolint:gosec // It is a program.
}

// configure writes the stack's settings, without which the CLI would encrypt the state under a new key.
func (p *project) configure(sealing *apitype.SecretsProvidersV1) error {
	var settings workspace.ProjectStack
	var err error
	switch {
	case sealing == nil:
		return nil
	case sealing.Type == passphrase.Type:
		err = passphrase.EditProjectStack(&settings, sealing.State)
	case sealing.Type == cloud.Type:
		err = cloud.EditProjectStack(&settings, sealing.State)
	}
	if err != nil {
		return err
	}
	return settings.Save(filepath.Join(p.dir, "Pulumi."+p.at.Stack+".yaml"))
}

func (p *project) pulumi(args ...string) *exec.Cmd {
	cmd := exec.Command(p.command[0], append(p.command[1:len(p.command):len(p.command)], args...)...) //nolint:gosec // The user chose the CLI.
	cmd.Dir, cmd.Env = p.dir, p.env
	cmd.WaitDelay = time.Second // A plugin's child may hold on to the pipes.
	return cmd
}

// cliError is a failure of the CLI, with what it wrote to stderr.
type cliError struct {
	exit   error
	stderr string
}

func (e *cliError) Error() string {
	if e.stderr == "" {
		return "pulumi: " + e.exit.Error()
	}
	return "pulumi: " + strings.TrimPrefix(e.stderr, "error: ")
}

func (e *cliError) Unwrap() error { return e.exit }

// run runs a command out of reach of the terminal's Ctrl-C. It interrupts it once when stopping ends,
// which the CLI takes as cancel, and again when killed ends, which it takes as terminate.
func (p *project) run(stopping, killed context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	if err := stopping.Err(); err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd := p.pulumi(append([]string{"--non-interactive", "--color=never"}, args...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
	cmdutil.RegisterProcessGroup(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	defer close(exited)
	go interrupt(stopping, killed, cmd.Process, exited)
	if err := cmd.Wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return &cliError{err, strings.TrimSpace(stderr.String())}
	}
	return nil
}

func interrupt(stopping, killed context.Context, process *os.Process, exited <-chan struct{}) {
	const (
		apart    = 100 * time.Millisecond // signals that come together count as one
		patience = 15 * time.Second       // the CLI gives each plugin ten seconds to go
	)
	lives := func(until <-chan struct{}) bool {
		select {
		case <-until:
			return true
		case <-exited:
			return false
		}
	}
	outlives := func(d time.Duration) bool {
		timer, cancel := context.WithTimeout(context.Background(), d)
		defer cancel()
		return lives(timer.Done())
	}
	if !lives(stopping.Done()) {
		return
	}
	cmdutil.InterruptChildren(process.Pid)
	if !lives(killed.Done()) || !outlives(apart) {
		return
	}
	cmdutil.InterruptChildren(process.Pid)
	if outlives(patience) {
		_ = process.Kill()
	}
}

// output runs a short command to its end.
func (p *project) output(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	var stdout bytes.Buffer
	err := p.run(ctx, ctx, stdin, &stdout, args...)
	return stdout.Bytes(), err
}
