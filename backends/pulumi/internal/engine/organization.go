package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// A stack in Pulumi Cloud belongs to an organization. Where a name leaves that out, Pulumi's CLI takes the
// default one of whoever runs it, so the same name is another stack for another person.

// name is the stack's name for Pulumi's CLI.
func (l Location) name() string {
	if l.Organization == "" {
		return l.Stack
	}
	return l.Organization + "/" + l.ref().String()
}

// outside is a place from which to ask about no stack. The CLI shortens the names of stacks
// in the current project, so that is one which no user can have.
func outside(stateURL string) Location { return Location{State: stateURL, Project: "platc.list"} }

// organization is the one that is named, or else the caller's default one.
func (e *Engine) organization(ctx context.Context, stateURL, named string) (string, error) {
	if named != "" {
		return named, nil
	}
	e.asking.Lock()
	defer e.asking.Unlock()
	if e.defaultOrganizations[stateURL] == "" {
		answer, err := e.ask(ctx, outside(stateURL), "org", "get-default")
		if strings.HasPrefix(string(answer), "No Default Org") {
			answer, err = e.ask(ctx, outside(stateURL), "whoami")
		}
		if err != nil {
			return "", fmt.Errorf("asking Pulumi Cloud for your default organization: %w", err)
		}
		e.defaultOrganizations[stateURL] = strings.TrimSpace(string(answer))
	}
	return e.defaultOrganizations[stateURL], nil
}

// errMisplaced is in the error for a stack that was applied before the platform named its organization.
var errMisplaced = errors.New("the stack is in another organization")

// checkNew makes sure that a stack which its organization lacks has no objects in the caller's default one.
func (c *service) checkNew(ctx context.Context) error {
	at, former := c.stack.at, c.stack.at
	if at.Organization == "" || c.isNew.Load() {
		return nil
	}
	var err error
	if former.Organization, err = c.stack.engine.organization(ctx, at.State, ""); err != nil || former == at {
		return err
	}
	stored, err := c.stack.engine.export(ctx, former)
	if err != nil {
		return err
	}
	if stored == nil || !holdsAnything(stored.Deployment) {
		c.isNew.Store(true)
		return nil
	}
	return fmt.Errorf("%w: %s does not exist, but %s does, in your default one. An apply would create everything again"+
		"\n  help: open %[3]s in Pulumi Cloud's console, and under Settings use Transfer Stack to give it to %[4]s; or set `organization: %[5]s`"+
		"\n  help: if that stack has nothing to do with this platform, start anew with `platc pulumi STACK -- stack init %[6]s --no-select`",
		errMisplaced, at.name(), former.name(), at.Organization, former.Organization, at.Stack)
}

func holdsAnything(d *apitype.DeploymentV3) bool {
	return len(d.PendingOperations) > 0 || slices.ContainsFunc(d.Resources, func(r apitype.ResourceV3) bool { return r.Type != resource.RootStackType })
}

// qualified puts the stack's full name in the commands that take one as an argument, and so do not heed PULUMI_STACK.
func qualified(args []string, at Location) []string {
	takers := []string{"cancel", "stack remove", "stack rm", "stack delete", "stack new", "stack init", "stack create", "stack setup", "stack select"}
	args = slices.Clone(args)
	var words []string
	for i, arg := range args {
		if strings.HasPrefix(arg, "-") || i > 0 && slices.Contains([]string{"--color", "--secrets-provider", "--teams"}, args[i-1]) {
			continue
		}
		if arg == at.Stack && slices.Contains(takers, strings.Join(words, " ")) {
			args[i] = at.name()
		}
		words = append(words, arg)
	}
	return args
}
