package workspace

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/system/sealing"
	"github.com/platc/platc/spec"
)

const codeCannotEdit diag.Code = "cannot-edit"

// Recipients gives the public keys to which a stage's secrets are sealed. It is a mistake to have none.
func (w *Workspace) Recipients(stage string) ([]string, error) {
	if recipients := w.Platform.RecipientsOf(stage); recipients != nil {
		return recipients, nil
	}
	return nil, mistake(codeCannotEdit, "add `sealing: {recipients: [age1…]}` to platform.yaml, or to that stage", "there is nobody to seal the secrets of %s to", stage)
}

// SecretPlace is the place of a param that an edit for one stage is going to give. It is a mistake if that is not secret.
func (w *Workspace) SecretPlace(edit spec.OrderEdit, param string) (sealing.Place, error) {
	place := sealing.Place{Project: edit.User, Stage: edit.Stage, Name: cmp.Or(edit.Name, edit.Component), Kind: edit.Component, Param: param}
	if user := w.User(edit.User); user != nil {
		place.Project = user.Project.Text
		for _, order := range slices.Concat(user.Orders, ordersFor(user, edit.Stage)) {
			if order.Name.Text == place.Name && edit.Component == place.Name {
				place.Kind = order.Component.Text
			}
		}
	}
	var secret []string
	for _, c := range w.Versions() {
		for _, declared := range c.Params {
			if c.Name.Text == place.Kind && declared.Secret {
				secret = append(secret, declared.Name.Text)
			}
		}
	}
	if slices.Contains(secret, param) {
		return place, nil
	}
	help := diag.Suggest(param, secret, "only a param with `secret: true` can be sealed; `platc catalog` shows the components and their params")
	return place, mistake(codeCannotEdit, help, "%s has no secret param `%s`", place.Kind, param)
}

// ordersFor are those that a user has written under one stage.
func ordersFor(user *spec.User, stage string) []*spec.Order {
	if i := slices.IndexFunc(user.Stages, func(s *spec.UserStage) bool { return s.Name.Text == stage }); i >= 0 {
		return user.Stages[i].Orders
	}
	return nil
}

// Resealed is what Reseal has worked out. Nothing of it is saved yet.
type Resealed struct {
	// Dir is the folder from which the names of Files start, or empty if they are paths as typed.
	Dir   string
	Files map[string][]byte
	// Moved are the texts that were sealed again. Current counts those that had their stage's recipients already.
	Moved   []sealing.Place
	Current int
}

// Reseal seals each text of the stacks to the recipients that its stage has now. It gives all of them or an error,
// since whoever sees it succeed may throw the old key away.
func (w *Workspace) Reseal(stacks []addr.Stack, keys *sealing.Keyring) (*Resealed, error) {
	problems := w.Settings()
	for _, s := range stacks {
		problems.Add(w.about(w.User(s.User).Name.At.File)...)
	}
	if problems.HasErrors() {
		return nil, problems.Distinct()
	}
	r := &Resealed{Files: map[string][]byte{}}
	if w.options.Orders == "" {
		r.Dir = w.Root
	}
	var unopened diag.List
	for _, s := range stacks {
		user := w.User(s.User)
		for _, order := range ordersFor(user, s.Stage) {
			for _, param := range order.Params {
				written, sealed := sealing.Argument(param.Value.Value.Text())
				if !sealed {
					continue
				}
				recipients, err := w.Recipients(s.Stage)
				if err != nil {
					return nil, err
				}
				place := sealing.Place{Project: user.Project.Text, Stage: s.Stage, Name: order.Name.Text, Kind: order.Component.Text, Param: param.Text}
				text, err := sealing.Parse(written, place)
				if err == nil && text.IsFor(recipients) {
					r.Current++
					continue
				}
				var plain string
				if err == nil {
					plain, err = keys.Open(text)
				}
				if err != nil {
					unopened.Add(sealing.Mistake(param.Value.At, place, err))
				} else if err := w.resealOne(r, user, place, plain, recipients); err != nil {
					return nil, err
				}
			}
		}
	}
	return r, unopened.Distinct().Err()
}

func (w *Workspace) resealOne(r *Resealed, user *spec.User, place sealing.Place, plain string, recipients []string) error {
	text, err := sealing.Seal(plain, place, recipients)
	if err != nil {
		return err
	}
	file := user.Name.At.File
	content, edited := r.Files[file]
	if !edited {
		if content, err = os.ReadFile(filepath.Join(r.Dir, file)); err != nil {
			return err
		}
	}
	r.Moved = append(r.Moved, place)
	r.Files[file], err = spec.EditOrder(file, content, spec.OrderEdit{
		User: user.Name.Text, InPlatformFile: w.options.Orders == "" && filepath.Dir(file) == ".",
		Stage: place.Stage, AllStages: []string{place.Stage}, Component: place.Kind, Name: place.Name,
		Params: []spec.ParamEdit{{Name: place.Param, Value: text.Expression()}},
	})
	return err
}
