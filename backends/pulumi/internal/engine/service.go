package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	pkgstack "github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/pkg/v3/secrets/cloud"
	"github.com/pulumi/pulumi/pkg/v3/secrets/passphrase"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/platc/platc/backends/pulumi/internal/state"
)

// service is a stack's storage in Pulumi Cloud, reached through Pulumi's CLI.
type service struct {
	stack *stack
	// placed is set once checkPlace has passed.
	placed atomic.Bool
}

// ask runs one command that needs no key.
func (e *Engine) ask(ctx context.Context, at Location, args ...string) ([]byte, error) {
	p, err := e.newProject(at, nil, nil)
	if err != nil {
		return nil, err
	}
	defer p.remove()
	return p.output(ctx, nil, args...)
}

// says looks for words in a failure of the CLI, which has no exit codes for its reasons.
func says(err error, words string) bool {
	failure, ok := errors.AsType[*cliError](err)
	return ok && strings.Contains(failure.stderr, words)
}

func (c *service) Read(ctx context.Context, _ state.Ref) (*apitype.TypedDeployment, error) {
	stored, err := c.stack.engine.export(ctx, c.stack.at)
	if err == nil && !c.placed.Load() {
		err = c.stack.checkPlace(ctx, stored)
		c.placed.Store(err == nil)
	}
	return stored, err
}

// export gives nil for a stack that does not exist.
func (e *Engine) export(ctx context.Context, at Location) (*apitype.TypedDeployment, error) {
	exported, err := e.ask(ctx, at, "stack", "export", "--stack", at.name())
	if says(err, "no stack named") {
		return nil, nil
	}
	var untyped apitype.UntypedDeployment
	if err == nil {
		err = json.Unmarshal(exported, &untyped)
	}
	var deployment *apitype.DeploymentV3
	if err == nil {
		deployment, err = pkgstack.UnmarshalUntypedDeployment(ctx, &untyped)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the state of %s: %w", at.ref(), err)
	}
	return &apitype.TypedDeployment{Version: untyped.Version, Features: untyped.Features, Deployment: deployment}, nil
}

func (c *service) Write(ctx context.Context, ref state.Ref, d apitype.TypedDeployment) error {
	for _, op := range d.Deployment.PendingOperations {
		if op.Type == apitype.OperationTypeCreating {
			return fmt.Errorf("the state of %s was left as it is, because an import into Pulumi Cloud would forget "+
				"that %s may have been created: settle every such create in one `platc recover`", ref, op.Resource.URN.Name())
		}
	}
	ctx = context.WithoutCancel(ctx)
	text, err := json.Marshal(d)
	if err != nil {
		return err
	}
	sealing := d.Deployment.SecretsProviders
	p, err := c.stack.project(sealing)
	if err != nil {
		return err
	}
	defer p.remove()
	load := func() error {
		// The state was checked before, and one that an update left inconsistent must be stored all the same.
		_, err := p.output(ctx, bytes.NewReader(text), "stack", "import", "--force", "--stack", p.at.name())
		return err
	}
	if err = load(); says(err, "no stack named") {
		provider := "default"
		if sealing.Type == passphrase.Type || sealing.Type == cloud.Type {
			provider = cmp.Or(c.stack.at.SecretsProvider, passphrase.Type)
		}
		if err = p.initStack(ctx, provider); err == nil {
			err = load()
		}
	}
	if err != nil {
		return fmt.Errorf("writing the state of %s: %w", ref, err)
	}
	return nil
}

func (p *project) initStack(ctx context.Context, secretsProvider string) error {
	_, err := p.output(ctx, nil, "stack", "init", p.at.name(), "--no-select", "--secrets-provider", secretsProvider)
	if says(err, "already exists") {
		return nil
	}
	return err
}

func (*service) Journaled(context.Context, state.Ref) (bool, error)       { return false, nil }
func (*service) Owners(context.Context, state.Ref) ([]state.Owner, error) { return nil, nil }

func (c *service) Unlock(ctx context.Context, _ state.Ref) error {
	_, err := c.stack.engine.ask(ctx, c.stack.at, "cancel", "--yes", "--stack", c.stack.at.name())
	return err
}

// createInService makes a stack that uses Pulumi Cloud's own encryption. Its state names that key only
// after an update, so one is run that halts at once, and so deletes nothing whatever it finds.
func (s *stack) createInService(ctx context.Context) error {
	p, err := s.engine.newProject(s.at, nil, nil)
	if err != nil {
		return err
	}
	defer p.remove()
	if err := p.initStack(ctx, "default"); err != nil {
		return err
	}
	session := newSession(ctx, s.engine.closed, update, Run{Program: func(*pulumi.Context) error { return ErrHalt }})
	defer session.end()
	_, err = p.operate(session, s.engine.root, &deploy.Snapshot{})
	return session.outcome(err)
}

func (e *Engine) listService(ctx context.Context, stateURL, organization string) ([]state.Ref, error) {
	organization, err := e.organization(ctx, stateURL, organization)
	if err != nil {
		return nil, err
	}
	listed, err := e.ask(ctx, outside(stateURL), "stack", "ls", "--all", "--organization", organization, "--json")
	if err != nil {
		return nil, err
	}
	var stacks []struct{ Name string }
	if err := json.Unmarshal(listed, &stacks); err != nil {
		return nil, fmt.Errorf("reading the list of stacks: %w", err)
	}
	var refs []state.Ref
	for _, stack := range stacks {
		if parts := strings.Split(stack.Name, "/"); len(parts) == 3 {
			refs = append(refs, state.Ref{Project: parts[1], Stack: parts[2]})
		}
	}
	slices.SortFunc(refs, func(a, b state.Ref) int { return strings.Compare(a.String(), b.String()) })
	return refs, nil
}
