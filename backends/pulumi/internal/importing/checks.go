package importing

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/internal/model/change"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

const wrongMatchHelp = "if the match is wrong, " + mapHelp

// checkPlan refuses an import unless the plan after it keeps every imported object where it was put.
func (r *run) checkPlan(result *preview.Result) {
	changes := map[string]*change.Change{}
	for _, c := range result.Preview.Findings.Changes {
		if changes[c.Address] = c; c.MovedFrom != "" {
			changes[c.MovedFrom] = c
		}
	}
	inv := r.stack.NewInventory(r.state, func(provider *ledger.Entry) value.Value { return property.Visible(provider.Inputs) })
	for _, urn := range slices.Sorted(maps.Keys(r.imported)) {
		e := r.state.Live(urn)
		switch c, subject := changes[e.Address], r.subject(e); {
		case c != nil && c.MovedFrom == e.Address:
			r.refuse(wrongMatchHelp, "%s is the object that %s asks for", subject, c.Address)
		case c != nil && c.Action == plan.Replace:
			r.refuseReplacement(e, c)
		case c != nil && c.Action == plan.Delete:
			r.refuse(wrongMatchHelp, "%s would be deleted", subject)
		case result.Step(urn) == nil:
			r.refuse("import or apply what it depends on first", "%s cannot be previewed yet", subject)
		default:
			if twins := inv.Twins(e); len(twins) > 0 && !r.wereTwins(e, twins) {
				r.refuse("one object has one address: say `forget` of it in a map", "%s is the object that %s manages", subject, twins[0].Address)
			}
			r.checkCommand(inv, e, changes)
		}
	}
}

// wereTwins reports whether the source had them all apart. Two of a type that is nothing but its entry may well be equal.
func (r *run) wereTwins(e *ledger.Entry, twins []*ledger.Entry) bool {
	return r.imported[e.URN].address != "" && !slices.ContainsFunc(twins, func(twin *ledger.Entry) bool { return r.imported[twin.URN] == nil })
}

// subject names an imported object by both its addresses.
func (r *run) subject(e *ledger.Entry) string {
	if from := r.imported[e.URN].address; from != "" {
		return e.Address + " (" + from + ")"
	}
	return e.Address
}

func (r *run) refuseReplacement(e *ledger.Entry, c *change.Change) {
	if e.Taint {
		r.refuse("replace or untaint it with the old tool first", "%s is tainted, and would be replaced", r.subject(e))
		return
	}
	help := "make the spec say what the object has, or list that under `ignoreChanges`; " + wrongMatchHelp
	lines := []string{"would be replaced"}
	for _, path := range rules.ParsePaths(c.Replaces) {
		was, had := c.Before.At(path)
		if !had {
			was, _ = rules.Conceal(property.Visible(e.Outputs), c.After).At(path)
		}
		now, _ := c.After.At(path)
		if lines = append(lines, "  "+path.String()+": "+brief(was)+" → "+brief(now)); !now.Known() {
			help = "a value that is not known comes from an object that would be replaced too, or that the stack does not have yet: see to that one first"
		}
	}
	if len(lines) > 1 {
		lines[0] += ", because of"
	}
	r.refuse(help, "%s %s", r.subject(e), strings.Join(lines, "\n"))
}

// brief shows a value as a plan does, without its secrets.
func brief(v value.Value) string {
	const most = 80
	switch {
	case v.Kind() == value.KindUnknown:
		return value.UnknownText
	case v.IsSecret():
		return value.SecretText
	}
	text := []rune(v.String())
	if len(text) > most {
		return string(text[:most]) + "…"
	}
	return string(text)
}

// checkObjects reads each object through the provider that it has got. One that looks at another account, region
// or cluster would plan no change, and later delete nothing, or another object of that name.
func (r *run) checkObjects(ctx context.Context) error {
	urns := slices.Sorted(maps.Keys(r.imported))
	found, _, err := r.stack.Refresh(ctx, r.state, urns, r.options.Parallel)
	if err != nil {
		return err
	}
	uid := func(e *ledger.Entry) string { return property.FromMap(e.Outputs).Get("metadata").Get("uid").Text() }
	missing := map[string][]string{}
	for _, urn := range urns {
		e := r.state.Live(urn)
		if now := found.Live(urn); now == nil || rules.IsKubernetes(string(e.Type)) && uid(e) != "" && uid(now) != uid(e) {
			provider := r.state.PlaceOf(e.ProviderURN()).Address
			missing[provider] = append(missing[provider], r.subject(e))
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(missing)) {
		r.refuse("give it the account, region or cluster of the old one. If an object is gone or was made anew, refresh the old state, or say `forget` of it in a map",
			"%s does not find %s", provider, words.Few(missing[provider], 5))
	}
	return nil
}
