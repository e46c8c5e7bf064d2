package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/deploy"
	"github.com/platc/platc/internal/app/fleet"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/model/plan"
)

// planning is the part of a command line that plan, apply and destroy share.
type planning struct {
	selection
	destroy, refresh            bool
	expect, override, unprotect []string
	steering                    plan.Steering
	parallel                    count
	// These matter only to a command that applies.
	verify, pilot bool
	message       string
	lockTimeout   time.Duration
	maxFailures   count
}

func (o *planning) flags(a *app, cmd *cobra.Command) {
	o.selection.flags(cmd)
	o.parallel = control.DefaultParallel
	flags := cmd.Flags()
	flags.BoolVar(&o.refresh, "refresh", false, "Read the real objects first")
	flags.StringSliceVar(&o.expect, "expect", nil, "Refuse a change that is neither in nor caused by these `COMPONENTS`")
	flags.StringSliceVar(&o.override, "override", nil, "Lift this `POLICY` for one run")
	// The key of an instance may hold commas.
	flags.StringArrayVar(&o.unprotect, "unprotect", nil, "Let what is protected at `ADDRESS` be deleted or replaced in this run")
	flags.StringArrayVar(&o.steering.Forget, "forget", nil, "Drop what has left the spec at `ADDRESS` from the stack, and do not delete it")
	if !o.destroy {
		flags.StringArrayVar(&o.steering.Replace, "replace", nil, "Make the objects at `ADDRESS` anew")
		flags.StringSliceVar(&o.steering.Only, "only", nil, "Apply these `COMPONENTS`, and leave the rest as they are")
		flags.StringSliceVar(&o.steering.Except, "except", nil, "Leave these `COMPONENTS` as they are")
		_ = cmd.RegisterFlagCompletionFunc("only", a.complete((*workspace.Workspace).ComponentNames))
		_ = cmd.RegisterFlagCompletionFunc("except", a.complete((*workspace.Workspace).ComponentNames))
	}
	flags.Var(&o.parallel, "parallel", "Run this many operations at once in each stack")
	_ = cmd.RegisterFlagCompletionFunc("expect", a.completeComponents())
	_ = cmd.RegisterFlagCompletionFunc("override", a.complete((*workspace.Workspace).PolicyNames))
	cmd.ValidArgsFunction = a.completeStacks()
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if flags.Changed("expect") && len(o.expect) == 0 {
			return control.Usagef("--expect is empty, so it would guard nothing")
		}
		if flags.Changed("only") && len(o.steering.Only) == 0 || flags.Changed("except") && len(o.steering.Except) == 0 {
			return control.Usagef("--only or --except is empty, so everything would be applied")
		}
		return nil
	}
}

func (o *planning) request(a *app) control.Request {
	return control.Request{
		Selection: o.picked(a),
		Author:    audit.Origin{Message: o.message},
		Options: fleet.Options{LockTimeout: o.lockTimeout, MaxFailures: int(o.maxFailures), Options: deploy.Options{
			Destroy: o.destroy, Refresh: o.refresh, Verify: o.verify, Parallel: int(o.parallel),
			Expect: o.expect, Override: o.override, Unprotect: o.unprotect, Steering: o.steering,
			Progress: a.progress, Kill: a.kill,
		}},
	}
}

// command is the command line that applies this very plan, once --approve DIGEST is added.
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
	if o.changed {
		words = append(words, "--changed")
	}
	if o.pilot {
		words = append(words, "--pilot")
	}
	if o.maxFailures > 0 {
		words = append(words, "--max-failures", o.maxFailures.String())
	}
	for _, flag := range []struct {
		name   string
		values []string
	}{
		{"--orders", []string{o.orders}}, {"--changed-since", []string{o.changedSince}}, {"--shard", []string{o.shard.String()}},
		{"--only", o.steering.Only}, {"--except", o.steering.Except}, {"--replace", o.steering.Replace}, {"--forget", o.steering.Forget},
		{"--expect", o.expect}, {"--override", o.override}, {"--unprotect", o.unprotect},
		{"--message", []string{o.message}},
	} {
		for _, value := range flag.values {
			if value != "" {
				words = append(words, flag.name, value)
			}
		}
	}
	return shellWords(words...)
}
