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

// ErrMisplaced is in the error for a stack that was applied before the platform named its organization.
var ErrMisplaced = errors.New("the stack is in another organization")

// checkPlace refuses a stack that was never applied in its organization, and has objects in the caller's default one.
// stored is its state in the former, or nil.
func (s *stack) checkPlace(ctx context.Context, stored *apitype.TypedDeployment) (err error) {
	// The first release's plans left stacks that hold only their root. One that was made by hand, or destroyed, has none.
	onlyPlanned := stored != nil && len(stored.Deployment.Resources) > 0 && !holdsAnything(stored.Deployment)
	at, former := s.at, s.at
	if at.Organization == "" || stored != nil && !onlyPlanned {
		return nil
	}
	if former.Organization, err = s.engine.organization(ctx, at.State, ""); err != nil || former == at {
		return err
	}
	other, err := s.engine.export(ctx, former)
	if other == nil || !holdsAnything(other.Deployment) {
		return err
	}
	lacks, first := "does not exist", ""
	if onlyPlanned {
		lacks, first = "is empty", "\n  help: remove the empty one first, with `platc pulumi STACK -- stack rm --force`"
	}
	return fmt.Errorf("%w: %s %s, but %s in your default one has objects, which an apply would create again%s"+
		"\n  help: open %[4]s in Pulumi Cloud's console, and under Settings use Transfer Stack to give it to %[6]s; or set `organization: %[7]s`"+
		"\n  help: if it has nothing to do with this platform, start anew with `platc pulumi STACK -- stack init %[8]s --no-select`",
		ErrMisplaced, at.name(), lacks, former.name(), first, at.Organization, former.Organization, at.Stack)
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
