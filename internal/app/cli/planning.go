package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/plan"
)

const defaultParallel = 16

// planning is the part of a command line that plan, apply and destroy share.
type planning struct {
	selection
	destroy, refresh            bool
	expect, override, unprotect []string
	parallel                    count
	// These two matter only to a command that applies.
	verify      bool
	lockTimeout time.Duration
}

func (o *planning) flags(a *app, cmd *cobra.Command) {
	o.selection.flags(cmd)
	o.parallel = defaultParallel
	flags := cmd.Flags()
	flags.BoolVar(&o.refresh, "refresh", false, "Read the real objects first")
	flags.StringSliceVar(&o.expect, "expect", nil, "Refuse a change that is neither in nor caused by these `COMPONENTS`")
	flags.StringSliceVar(&o.override, "override", nil, "Lift this `POLICY` for one run")
	// The key of an instance may hold commas.
	flags.StringArrayVar(&o.unprotect, "unprotect", nil, "Let the protected resource at `ADDRESS` be deleted or replaced in this run")
	flags.Var(&o.parallel, "parallel", "Run this many operations at once in each stack")
	_ = cmd.RegisterFlagCompletionFunc("expect", a.completeComponents())
	_ = cmd.RegisterFlagCompletionFunc("override", a.complete(policyNames))
	cmd.ValidArgsFunction = a.completeStacks()
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if flags.Changed("expect") && len(o.expect) == 0 {
			return usagef("--expect is empty, so it would guard nothing")
		}
		return nil
	}
}

func policyNames(w *workspace.Workspace) (names []string) {
	for _, policy := range w.Platform.Policies {
		names = append(names, policy.Name.Text)
	}
	return names
}

func componentNames(w *workspace.Workspace) []string {
	var names []string
	for _, c := range w.Platform.Components {
		names = append(names, c.Name.Text)
	}
	for _, user := range w.Platform.Users {
		orders := user.Orders
		for _, stage := range user.Stages {
			orders = slices.Concat(orders, stage.Orders)
		}
		for _, order := range orders {
			names = append(names, order.Name.Text)
		}
	}
	return names
}

// start begins a run on the targets. A guard that names nothing is refused: it would not do what its author thinks.
func (o *planning) start(ctx context.Context, a *app, f *fleet.Fleet, targets []fleet.Target) (*fleet.Run, error) {
	if o.destroy && o.changedSince != "" {
		return nil, usagef("--changed-since cannot pick stacks to destroy; name them")
	}
	run, err := a.startRun(ctx, f, targets, fleet.Options{LockTimeout: o.lockTimeout, Options: deploy.Options{
		Destroy: o.destroy, Refresh: o.refresh, Verify: o.verify, Parallel: int(o.parallel),
		Expect: o.expect, Override: o.override, Unprotect: o.unprotect,
	}})
	if err != nil {
		return nil, err
	}
	policies, components := policyNames(f.Workspace), componentNames(f.Workspace)
	for _, name := range o.override {
		if !slices.Contains(policies, name) {
			return nil, unknownName("--override", "policy", name, policies)
		}
	}
	for _, name := range o.expect {
		// One that is being removed may be in no file any more.
		if !slices.Contains(components, name) && len(targets) > 0 && !run.Records(ctx, name) {
			return nil, unknownName("--expect", "component", name, components)
		}
	}
	return run, nil
}

func unknownName(flag, noun, name string, known []string) error {
	if meant, ok := diag.Closest(name, known); ok {
		return usagef("%s: there is no %s %q; did you mean %s?", flag, noun, name, meant)
	}
	return usagef("%s: there is no %s %q", flag, noun, name)
}

// command is what applies this very plan, once it is given the digest.
func (o *planning) command(a *app) string {
	words := a.invocation("apply")
	if o.destroy {
		words = a.invocation("destroy")
	}
	if words = append(words, o.stacks...); len(o.stacks) == 0 {
		words = append(words, "*/*")
	}
	if o.refresh {
		words = append(words, "--refresh")
	}
	for _, flag := range []struct {
		name   string
		values []string
	}{
		{"--orders", []string{o.orders}}, {"--changed-since", []string{o.changedSince}}, {"--shard", []string{o.shard.String()}},
		{"--expect", o.expect}, {"--override", o.override}, {"--unprotect", o.unprotect},
	} {
		for _, value := range flag.values {
			if value != "" {
				words = append(words, flag.name, value)
			}
		}
	}
	return shellWords(words...)
}

// refusals joins what stands in the way of any of the plan's stacks.
func refusals(p *plan.Plan, purpose deploy.Purpose) error {
	var errs []error
	for _, s := range p.Stacks {
		errs = append(errs, deploy.Refusal(s, purpose))
	}
	return errors.Join(errs...)
}
