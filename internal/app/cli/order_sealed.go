package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/platc/platc/internal/app/control"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/system/sealing"
	"github.com/platc/platc/spec"
)

// checkSealing refuses what --seal cannot do, whatever the platform.
func checkSealing(edit spec.OrderEdit, params []string) error {
	for i, param := range params {
		switch {
		case strings.Contains(param, "="):
			return errors.New("--seal takes only the param's name. It reads the value from stdin or asks for it, which keeps it out of your shell's history")
		case edit.Stage == "":
			return errors.New("a value is sealed for one stage, so name that, as in " + edit.User + "/prod")
		case slices.Contains(params[:i], param):
			return errors.New("--seal names a param twice")
		}
	}
	return nil
}

// justSealed has the values of the texts that this command has sealed, so that they can be checked without a key.
type justSealed map[sealing.Text]string

func (j justSealed) open(t sealing.Text) (string, error) {
	if plain, ok := j[t]; ok {
		return plain, nil
	}
	return "", sealing.ErrNoKey
}

// seal reads the values of the params, and adds them to the edit as sealed texts.
func (a *app) seal(ctx context.Context, w *workspace.Workspace, edit *spec.OrderEdit, params []string) (justSealed, error) {
	// The edit itself refuses a stage that there is not.
	if len(params) == 0 || !slices.Contains(edit.AllStages, edit.Stage) {
		return nil, nil
	}
	recipients, err := w.Recipients(edit.Stage)
	if err = cmp.Or(w.Settings().Err(), err); err != nil {
		return nil, err
	}
	places := make([]sealing.Place, len(params))
	for i, param := range params {
		if places[i], err = w.SecretPlace(*edit, param); err != nil {
			return nil, err
		}
	}
	values, err := a.readSecrets(ctx, params)
	if err != nil {
		return nil, err
	}
	sealed := justSealed{}
	for i, place := range places {
		text, err := sealing.Seal(values[i], place, recipients)
		if err != nil {
			return nil, control.Usagef("%s cannot be sealed: %v", place.Param, err)
		}
		sealed[text], edit.Params = values[i], append(edit.Params, spec.ParamEdit{Name: place.Param, Value: text.Expression()})
	}
	return sealed, nil
}

// readSecrets asks for each value at a terminal. Otherwise stdin has a line for each, without its ending.
// Only a single value may have several lines, and is then taken as it is: a PEM file needs its last line break.
func (a *app) readSecrets(ctx context.Context, params []string) (values []string, err error) {
	if _, typed := terminal(a.in); typed {
		for _, param := range params {
			text, err := view.AskHidden(ctx, a.in.(*os.File), a.errOut, "Value of "+param+" (hidden):")
			if err != nil {
				return nil, err
			}
			values = append(values, text)
		}
		return values, nil
	}
	// What is cut off here is still too large to be sealed.
	content, err := io.ReadAll(io.LimitReader(a.in, int64(len(params)+1)*sealing.Largest))
	if err != nil {
		return nil, err
	}
	text := strings.TrimPrefix(string(content), "\ufeff")
	for line := range strings.Lines(text) {
		values = append(values, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	switch {
	case len(values) == len(params):
		return values, nil
	case len(params) == 1:
		return []string{text}, nil
	}
	return nil, control.Usagef("--seal names %d params, so stdin must have as many lines, and it has %d", len(params), len(values))
}
