package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	pkgstack "github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/pkg/v3/secrets"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/constant"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/result"

	"github.com/platc/platc/backends/pulumi/internal/state"
)

// updateViaCLI has Pulumi's CLI run an update, with its own persistence.
func (s *stack) updateViaCLI(ctx context.Context, session *session, base *deploy.Snapshot) (*deploy.Snapshot, error) {
	stored, err := s.read(ctx)
	if err != nil {
		return base, err
	}
	journaled, err := s.Journaled(ctx)
	if err != nil {
		return base, err
	}
	var current *deploy.Snapshot
	if stored != nil && stored.Deployment.SecretsProviders != nil && !journaled {
		if current, err = s.decrypt(ctx, *stored); err != nil {
			return base, err
		}
	}
	if !sameState(ctx, current, base) {
		if err := s.write(ctx, base); err != nil {
			return base, unstored(nil, err)
		}
		if _, err := s.read(ctx); err != nil {
			return base, err
		}
	}
	p, err := s.project(s.sealing.Load())
	if err != nil {
		return base, err
	}
	defer p.remove()
	events, err := p.operate(session, s.engine.root, base)
	outcome := session.outcome(err)

	if current, err = s.Load(ctx); err != nil {
		return nil, unstored(outcome, err)
	}
	left := copySnapshot(current)
	events.keepPending(left)
	session.keepDoubts(left)
	if left, outcome = settle(left, session.run.Settle, outcome); sameState(ctx, current, left) {
		return left, outcome
	}
	return left, unstored(outcome, s.write(ctx, left))
}

// project gives a project in which the CLI finds the stack and its key.
func (s *stack) project(sealing *apitype.SecretsProvidersV1) (*project, error) {
	env, err := s.engine.ring.Env(s.need(sealing))
	if err != nil {
		return nil, err
	}
	return s.engine.newProject(s.at, sealing, env)
}

// scratchKey encrypts the copies that dry runs work on. It is never stored, so one that is left behind is worthless.
type scratchKey struct {
	phrase  string
	manager secrets.Manager
}

// dryRunViaCLI has Pulumi's CLI preview or refresh a scratch copy, as it only works on a stack that is stored.
func (s *stack) dryRunViaCLI(ctx context.Context, session *session, base *deploy.Snapshot) (*deploy.Snapshot, error) {
	key, err := s.engine.scratchKey()
	if err != nil {
		return nil, err
	}
	own := base.SecretsManager
	base.SecretsManager = key.manager
	sealed, err := serialize(ctx, base)
	if err != nil {
		return nil, err
	}
	at := s.at
	at.Organization = "" // A folder has none.
	p, err := s.engine.newProject(at, sealed.Deployment.SecretsProviders, []string{"PULUMI_CONFIG_PASSPHRASE=" + key.phrase})
	if err != nil {
		return nil, err
	}
	defer p.remove()
	scratchURL := fileURL(filepath.Join(p.dir, "state"))
	p.env = append(p.env, backendVariable+"="+scratchURL)
	scratch, err := state.Open(ctx, scratchURL)
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	if err := scratch.Write(ctx, s.at.ref(), sealed); err != nil {
		return nil, err
	}
	_, err = p.operate(session, s.engine.root, base)
	if err = session.outcome(err); err != nil || session.op == preview {
		return nil, err
	}
	stored, err := scratch.Read(ctx, s.at.ref())
	if err != nil {
		return nil, err
	}
	if stored == nil {
		return nil, errors.New("the scratch copy of the state went missing during the refresh")
	}
	fresh, err := deserialize(ctx, *stored, key.manager)
	if err != nil {
		return nil, err
	}
	fresh.SecretsManager, fresh.PendingOperations = own, base.PendingOperations
	return fresh, nil
}

// operate runs the session's operation in the project.
func (p *project) operate(s *session, root string, base *deploy.Snapshot) (*eventReader, error) {
	events := newEventReader(s, base)
	args := []string{string(s.op), "--stack", p.at.name(), fmt.Sprintf("--parallel=%d", s.parallel()),
		"--exec-kind=" + constant.ExecKindAutoInline, "--exec-agent=platc"}
	if s.op != preview {
		args = append(args, "--yes", "--skip-preview")
	}
	if s.op == refresh {
		args = append(args, "--skip-pending-creates")
	}
	if s.run.Targets != nil && len(s.run.Targets) == 0 {
		args = append(args, "--target="+noResource)
	}
	for i, urn := range slices.Concat(s.run.Targets, s.run.Replace) {
		if strings.Contains(string(urn), "*") {
			return events, fmt.Errorf("%s cannot be targeted through Pulumi's CLI, which would read its `*` as a pattern", urn)
		}
		if i < len(s.run.Targets) {
			args = append(args, "--target="+string(urn))
		} else {
			args = append(args, "--replace="+string(urn))
		}
	}
	run := func(more ...string) error {
		err := events.during(func(eventLog string) error {
			return p.run(s.stopping, s.killed, nil, nil, append(append(args, "--event-log", eventLog), more...)...)
		})
		// A failure that the CLI has no words for is one that it told of in events, or that was asked for.
		failure, ok := errors.AsType[*cliError](err)
		if ok && !strings.Contains(failure.stderr, "error:") && (events.ended || s.stopping.Err() != nil) || errors.Is(err, context.Canceled) {
			return result.BailError(err)
		}
		return err
	}
	if s.op == refresh {
		return events, run()
	}
	return events, automate(s, root, p.at, func(client string) error { return run("--client=" + client) })
}

// sameState says whether two snapshots would be stored alike, but for their time and encryption. Nil is like none.
func sameState(ctx context.Context, a, b *deploy.Snapshot) bool {
	var texts [2][]byte
	for i, snapshot := range []*deploy.Snapshot{a, b} {
		if snapshot == nil {
			return false
		}
		bare := *snapshot
		bare.Manifest, bare.Metadata, bare.SecretsManager = deploy.Manifest{}, deploy.SnapshotMetadata{}, nil
		plain, err := pkgstack.SerializeDeployment(ctx, &bare, true)
		if err == nil {
			texts[i], err = json.Marshal(plain)
		}
		if err != nil {
			return false
		}
	}
	return bytes.Equal(texts[0], texts[1])
}
