// Package control carries out what is asked of a platform: check, plan, and apply what was approved.
// The CLI and the Go API are both thin layers over it, so the same guards hold for both.
package control

import (
	"context"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/system/sealing"
)

// Platform is a platform's files as they were read for one command, and the backend that its stacks run on.
type Platform struct {
	Workspace *workspace.Workspace
	// Keys open sealed params.
	Keys    *sealing.Keyring
	backend backends.Backend
}

// Open compiles the platform that workspace.Find finds from dir, and fills in the options' Schemas, and unless it is
// only for a check their Unseal. It starts no engine.
// Mistakes in the spec are no error: they are in the workspace's Problems.
func Open(dir string, o workspace.Options) (*Platform, error) {
	root, err := workspace.Find(dir)
	if err != nil {
		return nil, err
	}
	// A check has no use for the key, but it starts plugins too.
	keys := sealing.TakeKeyring()
	if keys.LiesIn(root) {
		return nil, Usagef("%s names a file in the platform's folder, where file() and archive() could read it; keep the key elsewhere", sealing.KeyVariable)
	}
	if !o.CheckOnly {
		o.Unseal = keys.Open
	}
	installed, _ := o.Env("PLATC_PULUMI")
	backend := pulumi.New(root, installed)
	backend.Announce(o.Say)
	o.Schemas = backend.Schemas()
	w, err := workspace.Open(root, o)
	if err != nil {
		backend.Close()
		return nil, err
	}
	return &Platform{Workspace: w, Keys: keys, backend: backend}, nil
}

// Close lets go of the folder and the state stores.
func (p *Platform) Close() {
	p.Workspace.Close()
	p.backend.Close()
}

// Fleet runs the platform's stacks, this many at once. Zero means fleet.DefaultJobs.
func (p *Platform) Fleet(jobs int) *fleet.Fleet {
	return &fleet.Fleet{Workspace: p.Workspace, Backend: p.backend, Jobs: jobs}
}

// Check gives the mistakes and warnings of the platform and of the stacks that the patterns name, and counts those stacks.
func (p *Platform) Check(ctx context.Context, patterns []string) (problems diag.List, checked int, err error) {
	stacks, err := p.Workspace.Select(patterns)
	if err != nil {
		return nil, 0, err
	}
	problems, err = p.Workspace.Check(ctx, stacks)
	return problems, len(stacks), err
}
