package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/starter"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

func newOrderCommand(a *app) *cobra.Command {
	var edit spec.OrderEdit
	var sealed []string
	cmd := &cobra.Command{
		Use:   "order USER[/STAGE] COMPONENT [PARAM=VALUE…]",
		Short: "Order a component, change its params, or remove it",
		Long: `Edits the user's file, and keeps its comments. It writes nothing unless the result is free of mistakes, and deploys nothing.

Without a stage the order is for all of the user's stages. A value is read as YAML.`,
		Example: `  platc order user1 airflow workers=4
  platc order user1/prod database --name reporting 'zones=[a, b]'
  platc order user1/prod app --seal apiKey < key.txt
  platc order user1 airflow --remove`,
		Args:              needs("a user and a component", 2, -1),
		ValidArgsFunction: a.completeOrder,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := readOrder(&edit, args); err != nil {
				return control.Usage(err)
			}
			if err := checkSealing(edit, sealed); err != nil {
				return control.Usage(err)
			}
			return runOrder(cmd.Context(), a, edit, sealed)
		},
	}
	textFlag(cmd, &edit.Name, "name", "Order it under this `NAME`, as a further instance")
	cmd.Flags().BoolVar(&edit.Remove, "remove", false, "Take it out of the order")
	cmd.Flags().StringArrayVar(&sealed, "seal", nil, "Encrypt the secret `PARAM`, whose value comes from stdin or a hidden prompt")
	cmd.MarkFlagsMutuallyExclusive("seal", "remove")
	return cmd
}

func readOrder(edit *spec.OrderEdit, args []string) error {
	var staged bool
	edit.User, edit.Stage, staged = strings.Cut(args[0], "/")
	if edit.User == "" || staged && edit.Stage == "" {
		return fmt.Errorf("%q names no user or stack; write user1 or user1/prod", args[0])
	}
	edit.Component = args[1]
	for i, arg := range args[2:] {
		name, text, ok := strings.Cut(arg, "=")
		if !ok || name == "" {
			// The error does not quote the argument, since it may be the second half of a password.
			return fmt.Errorf("param %d is not written as PARAM=VALUE; quote a value that holds spaces", i+1)
		}
		edit.Params = append(edit.Params, spec.ParamEdit{Name: name, Value: text})
	}
	return nil
}

func runOrder(ctx context.Context, a *app, edit spec.OrderEdit, toSeal []string) error {
	w, err := a.open(workspace.Options{CheckOnly: true})
	if err != nil {
		return err
	}
	if w.Platform.Broken {
		return w.Problems
	}
	file, isNew := orderFile(w, edit.User), w.User(edit.User) == nil
	edit.InPlatformFile = path.Dir(file) == "."
	for _, stage := range w.Platform.Stages {
		edit.AllStages = append(edit.AllStages, stage.Name.Text)
	}
	if err := a.fitToBundles(w, &edit); err != nil {
		return err
	}
	sealed, err := a.seal(ctx, w, &edit, toSeal)
	if err != nil {
		return err
	}
	before, err := os.ReadFile(filepath.Join(w.Root, file))
	if errors.Is(err, fs.ErrNotExist) {
		before = starter.OrderHeader(w.Root)
	} else if err != nil {
		return err
	}
	after, err := spec.EditOrder(file, before, edit)
	if err != nil {
		return err
	}

	stacks := workspace.Pattern{User: edit.User, Stage: edit.Stage}
	// Both stay open, so that a policy which the edit breaks can be told from one that was broken before.
	unedited := a.platform
	defer unedited.Close()
	a.platform = nil
	if w, err = a.open(workspace.Options{CheckOnly: true, Unseal: sealed.open, Drafts: map[string][]byte{file: after}}); err != nil {
		return err
	}
	warnings, err := checkOrder(w, stacks, workspace.Edit{Before: unedited.Workspace, Name: cmp.Or(edit.Name, edit.Component), Remove: edit.Remove})
	if err != nil {
		_, _ = fmt.Fprintf(a.errOut, "Nothing was written. This is what %s would lead to:\n\n", view.Escape(file))
		return err
	}
	outcome := "Changed " + file
	if isNew {
		outcome = "Added the new user " + edit.User + " in " + file
	}
	if bytes.Equal(before, after) {
		outcome = file + " says so already"
	} else if err := starter.Save(w.Root, file, after); err != nil {
		return err
	}
	_ = a.diagnose(a.errOut, warnings)
	if edit.Remove {
		a.warnOfBundles(w, edit)
	} else if edit.Stage == "" {
		a.warnOfOverrides(w.User(edit.User), edit)
	}
	next := shellWords(append(a.invocation("plan"), stacks.String())...)
	_, err = fmt.Fprintf(a.out, "%s. To see what that does:\n  %s\n", view.Escape(outcome), next)
	return err
}

// warnOfOverrides names the stages that an edit for all stages does not reach.
func (a *app) warnOfOverrides(user *spec.User, edit spec.OrderEdit) {
	name := cmp.Or(edit.Name, edit.Component)
	for _, stage := range user.Stages {
		stack := user.Name.Text + "/" + stage.Name.Text
		for _, dropped := range stage.Without {
			if dropped.Text == name {
				a.warn("%s: %s does without %s, so this edit does not reach it", dropped.At, stack, name)
			}
		}
		for _, order := range stage.Orders {
			for _, param := range order.Params {
				if order.Name.Text == name && slices.ContainsFunc(edit.Params, func(p spec.ParamEdit) bool { return p.Name == param.Text }) {
					a.warn("%s: %s keeps its own %s; to change that too, name the stage: %s", param.At, stack, param.Text,
						shellWords(append(a.invocation("order"), stack, name, param.Text+"=VALUE")...))
				}
			}
		}
	}
}

// orderFile is where a user's orders are. A new user joins platform.yaml only if all the others are there.
func orderFile(w *workspace.Workspace, name string) string {
	users := w.Platform.Users
	inOwnFile := func(u *spec.User) bool { return path.Dir(u.Name.At.File) != "." }
	if user := w.User(name); user != nil {
		return user.Name.At.File
	} else if len(users) > 0 && !slices.ContainsFunc(users, inOwnFile) {
		return users[0].Name.At.File
	}
	return "users/" + name + ".yaml"
}

// checkOrder looks only at the stacks that the order is for, so that another user's mistake stops nobody.
// Of the warnings it gives those for whoever orders: what a policy says, what is deprecated in the catalog,
// and which secrets are in plain text.
func checkOrder(w *workspace.Workspace, pattern workspace.Pattern, edit workspace.Edit) (warnings diag.List, err error) {
	stacks, err := w.Select([]string{pattern.String()})
	var problems diag.List
	for _, s := range stacks {
		problems.Add(w.CheckEdit(s, edit)...)
	}
	for _, d := range problems.Distinct() {
		if d.Subject != "" {
			warnings.Add(d)
		}
	}
	return warnings, cmp.Or(err, problems.Distinct().Err())
}

func (a *app) completeOrder(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 1 {
		return a.completeComponents()(cmd, args, typed)
	}
	offers, directive := a.complete(func(w *workspace.Workspace) (names []string) {
		if len(args) == 0 {
			for _, s := range w.Stacks() {
				names = append(names, s.User, s.String())
			}
			return names
		}
		for _, c := range w.Versions() {
			for _, param := range c.Params {
				if c.Name.Text == args[1] {
					names = append(names, param.Name.Text+"=")
				}
			}
		}
		return names
	})(cmd, args, typed)
	if len(args) > 0 {
		directive |= cobra.ShellCompDirectiveNoSpace
	}
	return offers, directive
}
