package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/model/addr"
)

type recoverOptions struct {
	stack, message string
	retry, adopt   []string
	unlock         bool
	lockTimeout    time.Duration
}

func newRecoverCommand(a *app) *cobra.Command {
	var o recoverOptions
	cmd := &cobra.Command{
		Use:   "recover STACK",
		Short: "Settle what a crash has left open",
		Long: `Settle what a crash has left open. Without flags it says what that is.

It first takes in any results that an apply in this checkout could not store.

A create that may or may not have happened blocks apply. Look whether the object exists, and then say so.`,
		Example: `  platc recover user1/prod
  platc recover user1/prod --retry 'vm.disks[data]'
  platc recover user1/prod --adopt database.server=db-4711
  platc recover user1/prod --unlock`,
		Args:              needs("one STACK, such as user1/prod", 1, 1),
		ValidArgsFunction: byPosition(a.completeStacks()),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.stack = args[0]
			return runRecover(cmd.Context(), a, o)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.retry, "retry", nil, "The object at `ADDRESS` does not exist: let the next apply create it")
	flags.StringArrayVar(&o.adopt, "adopt", nil, "The object exists: record it, as `ADDRESS=ID` (for a command, ID is its output)")
	flags.BoolVar(&o.unlock, "unlock", false, "Clear the lock of a run that is gone")
	messageFlag(cmd, &o.message)
	lockTimeoutFlag(cmd, &o.lockTimeout)
	return cmd
}

func runRecover(ctx context.Context, a *app, o recoverOptions) (err error) {
	name, stack, err := a.openStack(ctx, o.stack)
	if err != nil {
		return err
	}
	status, unreadable := stack.Status(ctx)
	if unreadable != nil && !o.unlock {
		return unreadable
	}
	adopt, err := o.adoptions(status)
	if err != nil {
		return err
	}
	a.writing.Store(true)
	if o.unlock {
		if err := stack.Unlock(ctx); err != nil {
			return err
		}
		for _, owner := range status.Holders {
			fmt.Fprintf(a.out, "Cleared the lock of %s.\n", view.Escape(owner.String()))
		}
		if unreadable != nil {
			fmt.Fprintf(a.out, "Cleared any lock of %s.\n", name)
		}
	}
	// Take the lock first: while another run has it, an operation that looks unfinished may simply still be running.
	release, err := stack.Lock(ctx, o.lockTimeout, nil)
	if err != nil {
		return inStack(name, err)
	}
	defer func() { err = errors.Join(err, release()) }()
	if len(status.Rescues) > 0 {
		if err := a.repair(name, stack, o.message).TakeIn(ctx); err != nil {
			return err
		}
		for _, file := range status.Rescues {
			fmt.Fprintf(a.out, "Took in %s.\n", view.Escape(file))
		}
	}
	if flags := o.done(adopt, status.Holders, unreadable != nil); len(flags) > 0 {
		if err := a.repair(name, stack, o.message).Recover(ctx, flags, func() error {
			if len(o.retry)+len(adopt) == 0 {
				return nil
			}
			return stack.Recover(ctx, o.retry, adopt)
		}); err != nil {
			return err
		}
		for _, address := range o.retry {
			fmt.Fprintf(a.out, "The next apply creates %s.\n", view.Escape(address))
		}
		for _, address := range sortedKeys(adopt) {
			fmt.Fprintf(a.out, "Adopted %s.\n", view.Escape(address))
		}
	}
	if status, err = stack.Status(ctx); err != nil {
		return err
	}
	status.Holders = nil
	if open := a.openMatters(name, status); len(open) > 0 {
		a.writeSection(name.String(), open)
	} else {
		fmt.Fprintf(a.out, "%s has nothing to recover.\n", name)
	}
	return nil
}

func (a *app) repair(name addr.Stack, stack backends.Stack, message string) control.Repair {
	return control.Repair{Platform: a.platform, Name: name, Stack: stack, Message: message, Warn: func(text string) { a.warn("%s", text) }}
}

// done gives the flags for the history. It is empty if the command only looks, or finds no lock to clear.
func (o recoverOptions) done(adopt map[string]string, holders []backends.Holder, unreadable bool) map[string][]string {
	flags := map[string][]string{}
	if len(o.retry) > 0 {
		flags["retry"] = o.retry
	}
	if len(adopt) > 0 {
		flags["adopt"] = sortedKeys(adopt)
	}
	if o.unlock && (len(holders) > 0 || unreadable) {
		flags["unlock"] = []string{}
		for _, owner := range holders {
			flags["unlock"] = append(flags["unlock"], owner.String())
		}
	}
	return flags
}

// adoptions splits each ADDRESS=ID. Both may hold an equals sign, so the addresses of the unfinished operations decide where.
func (o recoverOptions) adoptions(status backends.Status) (map[string]string, error) {
	adopt := map[string]string{}
	for _, text := range o.adopt {
		address, id, ok := strings.Cut(text, "=")
		for _, open := range status.Unfinished {
			if rest, found := strings.CutPrefix(text, open.Address+"="); found {
				address, id = open.Address, rest
			}
		}
		if _, twice := adopt[address]; twice || slices.Contains(o.retry, address) {
			return nil, control.Usagef("%s is settled twice", address)
		}
		if !ok {
			return nil, control.Usagef("--adopt takes ADDRESS=ID, not %q", text)
		}
		adopt[address] = id
	}
	return adopt, nil
}

func needsRecovery(status backends.Status) bool {
	return len(status.Rescues) > 0 || slices.ContainsFunc(status.Unfinished, func(u backends.Unfinished) bool { return u.Blocks })
}

// openMatters lists a stack's locks and unfinished operations, each with the command that settles it.
func (a *app) openMatters(name addr.Stack, status backends.Status) (lines []string) {
	command := func(flags ...string) string {
		return shellWords(slices.Concat(a.invocation("recover"), []string{name.String()}, flags)...)
	}
	for _, owner := range status.Holders {
		lines = append(lines, "locked by "+owner.String(), "  if that run is gone: "+command("--unlock"))
	}
	for _, file := range status.Rescues {
		lines = append(lines, "results that the store lacks are kept in "+file)
	}
	if len(status.Rescues) > 0 {
		// They may settle all that is in doubt.
		return append(lines, "  to take them in: "+command())
	}
	for _, u := range status.Unfinished {
		if !u.Blocks {
			lines = append(lines, u.Address+" "+u.What+"; the next apply sees to it")
			continue
		}
		lines = append(lines, u.Address+" "+u.What,
			"  if it does not exist: "+command("--retry", u.Address),
			"  if it exists:         "+command("--adopt", u.Address+"=ID"))
	}
	return lines
}
