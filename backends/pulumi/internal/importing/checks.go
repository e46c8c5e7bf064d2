package importing

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/preview"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/rules"
	"github.com/platc/platc/backends/pulumi/internal/stack"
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
			r.refuseReplacement(e, c, result.Preview.Findings.Notices)
		case c != nil && c.Action == plan.Delete:
			r.refuse(wrongMatchHelp, "%s would be deleted", subject)
		case result.Step(urn) == nil:
			r.refuse("import or apply what it depends on first", "%s cannot be previewed yet", subject)
		default:
			r.checkOwners(e, inv, result)
		}
	}
}

// checkOwners refuses an object that another address has, or may have and is about to delete.
func (r *run) checkOwners(e *ledger.Entry, inv *stack.Inventory, result *preview.Result) {
	id, byID := r.request.IDs[e.Address]
	object, hasIdentity := inv.Objects[e]
	if !hasIdentity {
		object = stack.ObjectOf(e.State, rules.Site{})
	}
	surely := inv.Twins(e)
	likely, perhaps := inv.Adopted(cmp.Or(id, object.Outputs.Get("stdout").Text(), string(e.ID)), object)
	for _, other := range perhaps {
		// Commands have no id but what they print.
		if byID && !hasIdentity && property.Visible(other.Outputs).Equal(object.Outputs) && other.Properties().Get("read").Equal(object.Inputs.Get("read")) {
			surely = append(surely, other)
		}
	}
	if byID {
		surely = append(surely, likely...)
	} else if hasIdentity {
		r.namesakes[e.URN] = slices.DeleteFunc(slices.Clone(likely), func(other *ledger.Entry) bool { return r.imported[other.URN] != nil })
	}
	// What the source had apart stays so. Two of a type that is nothing but its entry may well be equal.
	apart := func(other *ledger.Entry) bool { return other == e || !byID && r.imported[other.URN] != nil }
	if surely = slices.DeleteFunc(surely, apart); len(surely) > 0 {
		r.refuseSecondOwner(e, surely[0])
		return
	}
	for _, other := range slices.Concat(likely, perhaps) {
		if result.Goes(other) && !other.RetainOnDelete {
			r.refuse("if they are one object, use `movedFrom`; if not, apply that delete first", "%s may be the object of %s, which the next apply deletes", r.subject(e), other.Address)
			return
		}
	}
}

func (r *run) refuseSecondOwner(e, owner *ledger.Entry) {
	r.refuse("one object has one address: leave this one out, or use `movedFrom`", "%s is the object that %s manages", r.subject(e), owner.Address)
}

// readAlike compares two entries that were just read. A secret input does not count, since few can be read.
func readAlike(a, b *ledger.Entry) bool {
	read := func(e *ledger.Entry) value.Value {
		outputs := maps.Clone(e.Outputs)
		maps.DeleteFunc(outputs, func(key resource.PropertyKey, output resource.PropertyValue) bool {
			return isNote(string(key)) || output.IsNull() || a.Inputs[key].ContainsSecrets() || b.Inputs[key].ContainsSecrets()
		})
		return value.From(property.Visible(outputs).Revealed())
	}
	return read(a).Equal(read(b))
}

// subject names an imported object by both its addresses.
func (r *run) subject(e *ledger.Entry) string {
	if from := r.imported[e.URN].address; from != "" {
		return e.Address + " (" + from + ")"
	}
	return e.Address
}

func (r *run) refuseReplacement(e *ledger.Entry, c *change.Change, notices []plan.Notice) {
	if e.Taint {
		r.refuse("replace or untaint it with the old tool first", "%s is tainted, and would be replaced", r.subject(e))
		return
	}
	help := "make the spec say what the object has, or list that under `ignoreChanges`"
	if len(r.request.IDs) == 0 {
		help += "; " + wrongMatchHelp
	}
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
	for _, n := range notices {
		if n.Kind == plan.KindChart && n.Address == e.Address {
			lines, help = append(lines, "  "+n.Message), n.Help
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
	targets := slices.Clone(urns)
	for _, others := range r.namesakes {
		for _, other := range others {
			targets = append(targets, other.URN)
		}
	}
	slices.Sort(targets)
	found, _, err := r.stack.Refresh(ctx, r.state, slices.Compact(targets), r.options.Parallel)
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
			continue
		}
		for _, other := range r.namesakes[urn] {
			if now := found.Live(other.URN); now != nil && readAlike(found.Live(urn), now) {
				r.refuseSecondOwner(e, other)
			}
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(missing)) {
		r.refuse("give it the account, region or cluster of the old one. If an object is gone or was made anew, refresh the old state, or say `forget` of it in a map",
			"%s does not find %s", provider, words.Few(missing[provider], 5))
	}
	return nil
}
