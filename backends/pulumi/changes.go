package pulumi

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/ledger"
	"github.com/platc/platc/backends/pulumi/internal/program"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// findings are a survey's results, in the form in which the apply needs them.
type findings struct {
	*survey
	*backends.Preview
	// subjects is parallel to Order.Changes.
	subjects []subjectOf
	position map[*ledger.Entry]int
	// unprobed are the probes that need a config which is known, or works, only in the apply.
	unprobed []probe
}

// subjectOf says which object a change is about.
type subjectOf struct {
	urn resource.URN
	// entry is nil for an object that the state does not have.
	entry    *ledger.Entry
	replaces []string
}

func (v *survey) conclude(ctx context.Context, preview *backends.Preview, moves map[addr.Address]addr.Address) error {
	f := &findings{survey: v, Preview: preview, position: map[*ledger.Entry]int{}}
	for i, e := range v.state.Entries {
		f.position[e] = i
	}
	v.redactor.learn()
	for urn := range v.outcomes {
		v.redactor.sending(urn, v.walk.SentToChild(urn))
	}
	slices.SortFunc(v.waiting, addr.Compare)
	preview.Order = order.Input{Graph: v.stack.program.Graph, Waiting: v.waiting, Deferred: map[addr.Address]bool{}}
	f.retainAsDeclared()
	f.retainShared()
	for _, urn := range slices.Sorted(maps.Keys(v.outcomes)) {
		if o := v.outcomes[urn]; o.last != nil && o.place.Role != ledger.Group {
			f.registered(urn, o)
		}
	}
	if err := f.claimFiles(); err != nil {
		return err
	}
	// The state's own order depends on which steps happened to finish first.
	for _, e := range slices.SortedStableFunc(slices.Values(v.state.Entries), byAddress) {
		if f.goes(e) {
			f.unregistered(e)
		}
	}
	f.addDeferred()
	f.findCascades()
	if len(preview.Order.Changes)+len(v.late)+len(v.state.Record.Held) > 0 {
		preview.Order.Objects = v.state.Objects()
	}
	if err := f.gatherRules(); err != nil {
		return err
	}
	slices.SortStableFunc(preview.Changes, func(a, b backends.Change) int {
		return cmp.Or(addr.Compare(a.Owner, b.Owner), cmp.Compare(a.Address, b.Address))
	})
	preview.Lookups, preview.Reads = v.lookups, v.walk.Reads()
	preview.OutputsBefore, preview.OutputsAfter = v.state.Outputs(), v.walk.Outputs()
	// A patch may yet match what is deferred.
	if preview.MatchedPatches = v.stack.program.MatchedPatches(); len(f.deferred()) == 0 {
		preview.Warnings, preview.MatchedPatches = v.walk.Values.UnmatchedPatches(), v.walk.Values.MatchedPatches()
	}
	f.reviewFruitlessMoves(moves)
	if err := f.probeProviders(ctx); err != nil {
		return err
	}
	preview.Notices, preview.Charts = f.sortedNotices(), f.charts
	preview.Redact, preview.Apply = v.redactor.secrets, f.apply
	return nil
}

func (f *findings) addStep(change order.Change, about subjectOf) int {
	if change.Object = order.NoObject; about.entry != nil {
		change.Object = f.position[about.entry]
	}
	f.Order.Changes, f.subjects = append(f.Order.Changes, change), append(f.subjects, about)
	return len(f.subjects) - 1
}

func (f *findings) add(change backends.Change) {
	change.Before, change.After = f.redactor.value(change.Before), f.redactor.value(change.After)
	f.Changes = append(f.Changes, change)
}

// registered finds the change, if any, of a resource that the program has.
func (f *findings) registered(urn resource.URN, o *outcome) {
	goal, recorded := f.goals[urn], f.state.Existing(urn)
	change := backends.Change{
		Address: o.place.Address, Owner: o.place.Owner, Type: shape.ShortToken(string(urn.Type())),
		Step: backends.NoStep, Action: f.actionOf(o, recorded),
	}
	f.noteOrigin(&change, urn)
	if o.place.Role == ledger.Provider && (recorded == nil || o.place.Owner.Kind == addr.Provider && f.stack.program.Providers[o.place.Owner] == nil) {
		return // a provider comes and goes with its resources, and changes nothing by that
	}
	late, isLate := f.late[o.place.Owner]
	_, held := f.state.Record.Held[change.Address]
	if change.Action != "" {
		f.describe(&change, o, goal, recorded)
		replaces := change.Action == plan.Replace
		change.Step = f.addStep(order.Change{
			Address: change.Address, Owner: change.Owner, Action: change.Action, DeleteFirst: replaces && o.deletedAt > 0,
			Uncertain: f.uncertain(change, o), Retained: replaces && recorded != nil && recorded.RetainOnDelete,
		}, subjectOf{urn: urn, entry: recorded, replaces: change.Replaces})
		change.Protected = replaces && recorded != nil && (recorded.Protect || o.last.New.Protect)
		f.reviewTakeover(o)
		f.warnOfCLI(change, goal)
		if replaces {
			f.warnOfNewOrder(change, recorded)
		}
	} else if recorded != nil && (isLate || held || change.FormerType != "") {
		change.Before = visible(recorded.Inputs)
		change.After = change.Before
	}
	if recorded != nil && change.Action != plan.Replace && o.place.Role == ledger.Object {
		change.Options = append(optionChanges(recorded, o), newlySecret(recorded, o)...)
	}
	if change.FormerType != "" && change.FormerType != change.Type {
		change.Options = append(change.Options, plan.Diff{Path: "(type)", Before: change.FormerType, After: change.Type})
	}
	if recorded != nil {
		f.describeChart(&change)
	}
	if isLate && goal != nil {
		change.After, change.Inputs = ledger.Assign(change.After, late), ledger.Assign(change.Inputs, late)
		change.Sources = append(change.Sources, ledger.EncodeAssignments(late).AllMarks().Sources...)
		f.Order.Late = append(f.Order.Late, change.Owner)
	}
	if held && recorded != nil && change.Action == "" {
		hold, _ := f.state.Record.Hold(change.Address)
		change.Before, change.Unfinished = ledger.Assign(change.Before, hold.Set), true
	}
	switch {
	case change.Action != "":
	case isLate || change.Unfinished || len(change.Options) > 0:
		change.Action = plan.Update
	case change.MovedFrom != "" && o.place.Role == ledger.Object:
		change.Action = plan.Move
	default:
		// Under another provider, the same object is deleted with other settings.
		if recorded != nil && (o.last.New.Provider != recorded.Provider || goal != nil && rerecorded(goal, recorded, o)) {
			f.Rerecorded = append(f.Rerecorded, change.Address)
		}
		return
	}
	f.add(change)
}

// noteOrigin says where a moved entry was, and as what type.
func (f *findings) noteOrigin(change *backends.Change, urn resource.URN) {
	if was, moved := f.origins[urn]; moved {
		change.FormerType, change.FormerComponent = shape.ShortToken(was.typ), was.Owner.Component
		if was.Address != change.Address {
			change.MovedFrom = was.Address
		}
	}
}

// warnOfCLI names what only the engine inside platc can do for a Terraform provider.
func (f *findings) warnOfCLI(change backends.Change, goal *program.Goal) {
	if goal == nil || f.stack.engine.Guards() || !f.stack.isTerraform(goal.Resource.Provider) {
		return
	}
	if goal.Options.Timeouts != (compiler.Timeouts{}) {
		f.notice(plan.Warning, kindProvider, change.Address, "use the type's own `timeouts` property if it has one", "with Pulumi's CLI, the `timeouts` of %s do not hold", change.Address)
	}
	if change.Action == plan.Update && len(goal.Options.IgnoreChanges) > 0 && !f.options.Refresh {
		f.notice(plan.Warning, kindProvider, change.Address, "apply with --refresh", "with Pulumi's CLI, the update of %s may write old values back to what it ignores", change.Address)
	}
}

func (f *findings) actionOf(o *outcome, recorded *ledger.Entry) plan.Action {
	switch op := o.last.Op; {
	case op == deploy.OpCreateReplacement && (recorded != nil || o.imported != nil):
		return plan.Replace
	case o.imported != nil:
		return plan.Adopt
	default:
		return actionOf(*o.last)
	}
}

func (f *findings) describe(change *backends.Change, o *outcome, goal *program.Goal, recorded *ledger.Entry) {
	change.After = visible(o.last.New.Inputs)
	switch {
	case o.imported != nil:
		change.Before, change.AdoptID = visible(o.imported.New.Inputs), string(o.imported.New.ImportID)
		if o.last == o.imported {
			change.After = change.Before
		}
		change.Before = withoutUntouched(change.Before, change.After, parsePaths(o.last.Changed))
	case recorded != nil:
		change.Before = visible(recorded.Inputs)
	}
	change.Unfinished = recorded == nil && f.state.Live(o.last.URN) != nil || recorded != nil && len(recorded.InitErrors) > 0
	if change.Action == plan.Replace {
		slices.Sort(o.replaces)
		change.Replaces = slices.Compact(o.replaces)
	}
	if goal == nil {
		if parent := f.goalOf(change.Owner); parent != nil {
			change.Inputs, change.Sources = parent.Properties, parent.Properties.AllMarks().Sources
		}
		change.Before, change.After = property.Narrow(change.Before, f.walk.SentToChild(o.last.URN)), f.childInputs(o, change.After)
		if again, ok := f.repeated[o.last.URN]; ok {
			f.warnOfMadeUp(change, o, change.After, again)
			change.After, change.Repeatable = onlyRepeated(change.After, again), true
		}
		return
	}
	// A provider makes up names for new objects only.
	change.Inputs, change.Repeatable = goal.Properties, change.Action == plan.Update
	if goal.Import != "" || f.undecided[goal.URN] {
		if change.AdoptID = f.redactor.secrets(goal.Adopt); goal.SecretAdopt {
			change.AdoptID = value.SecretText
		}
	}
	change.Before = conceal(property.Narrow(change.Before, goal.Sent), goal.Sent)
	change.After = fromProgram(change.After, goal.Sent, !f.stack.engine.Guards())
	if change.Action == plan.Create {
		change.Deciders = goal.Sources
		change.After, change.Sources = goal.Sent, slices.Concat(goal.Sources, goal.Properties.AllMarks().Sources)
		return
	}
	if len(goal.Unknown) > 0 {
		change.After = withUnknownDefaults(change.Before, change.After)
	}
	if change.Action == plan.Replace {
		change.After = withoutMadeUp(change.Before, change.After, goal.Sent)
	}
	for key, v := range goal.Properties.Unordered() {
		if !v.Equal(change.Before.Get(key)) {
			change.Sources = append(change.Sources, v.AllMarks().Sources...)
		}
	}
	if slices.Contains(change.Replaces, "provider") {
		change.Sources = append(change.Sources, goal.Resource.Provider)
	}
	if recorded != nil && (change.Action == plan.Update || change.Before.Equal(change.After)) {
		// The provider may have found a difference from the object itself.
		change.Before, change.After = withFound(change.Before, change.After, visible(recorded.Outputs), visible(o.last.New.Outputs), parsePaths(o.last.Changed))
	}
}

func parsePaths(texts []string) (paths []value.Path) {
	for _, text := range texts {
		if path, err := value.ParsePath(text); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func (f *findings) goalOf(instance addr.Address) *program.Goal {
	if declared := f.stack.program.Resources[instance.Node()]; declared != nil {
		return f.goals[f.state.URN(instance, declared.Token)]
	}
	return nil
}

// uncertain reports whether the change may prove unnecessary once its values are known.
func (f *findings) uncertain(change backends.Change, o *outcome) bool {
	if change.Action != plan.Replace {
		return change.Action == plan.Update && !change.After.Known()
	}
	after := visible(o.last.New.Inputs)
	return !slices.ContainsFunc(parsePaths(change.Replaces), func(path value.Path) bool {
		now, _ := after.At(path)
		was, _ := change.Before.At(path)
		// Any part of a built-in type's triggers forces a replacement. Of other properties only the provider knows.
		triggered := path.String() == "triggers" && strings.HasPrefix(change.Type, "platc:") && knownPartDiffers(was, now)
		return path.String() != "provider" && now.Known() || triggered
	}) && (!after.Known() || slices.Contains(change.Replaces, "provider"))
}

func knownPartDiffers(was, now value.Value) bool {
	switch kind := now.Kind(); {
	case now.Known():
		return !now.Unmarked().Equal(was.Unmarked())
	case kind == value.KindMap && was.Kind() == kind:
		return slices.ContainsFunc(now.Keys(), func(key string) bool { return knownPartDiffers(was.Get(key), now.Get(key)) })
	case kind == value.KindList && was.Kind() == kind:
		// An unknown item may prove null and be left out, so only the items before it are in their places.
		for i := 0; i < min(was.Len(), now.Len()) && now.Item(i).Known(); i++ {
			if knownPartDiffers(was.Item(i), now.Item(i)) {
				return true
			}
		}
		return false
	default:
		return false
	}
}

func optionChanges(recorded *ledger.Entry, o *outcome) (diffs []plan.Diff) {
	if now := o.last.New; now.Protect != recorded.Protect {
		diffs = append(diffs, plan.Diff{Path: "(protect)", Before: recorded.Protect, After: now.Protect})
	}
	if now := o.last.New; now.RetainOnDelete != recorded.RetainOnDelete {
		diffs = append(diffs, plan.Diff{Path: "(retainOnDelete)", Before: recorded.RetainOnDelete, After: now.RetainOnDelete})
	}
	return diffs
}

// newlySecret shows the properties that change only by becoming secret, which both sides of the change mask alike.
func newlySecret(recorded *ledger.Entry, o *outcome) (diffs []plan.Diff) {
	if o.last.Op != deploy.OpUpdate {
		return nil
	}
	var walk func(path value.Path, was, now value.Value)
	walk = func(path value.Path, was, now value.Value) {
		if now.IsSecret() && !was.IsSecret() && was.Equal(now) {
			diffs = append(diffs, plan.Diff{Path: path.String(), Before: value.SecretText, After: value.SecretText, Secret: true})
		} else if !now.IsSecret() {
			for _, key := range now.Keys() {
				walk(path.Child(key), was.Get(key), now.Get(key))
			}
		}
	}
	if after := visible(o.last.New.Inputs); after.AllMarks().Secret {
		walk(nil, recorded.Properties(), after)
	}
	return diffs
}

// rerecorded reports whether an unchanged resource's entry would change in a way that a later apply acts on.
func rerecorded(goal *program.Goal, recorded *ledger.Entry, o *outcome) bool {
	direct := func(urn resource.URN) bool { return slices.Contains(recorded.Dependencies, urn) }
	plain := func(name string) bool {
		return !slices.Contains(recorded.AdditionalSecretOutputs, resource.PropertyKey(name))
	}
	same := len(goal.Dependencies) == len(recorded.Dependencies) &&
		!slices.ContainsFunc(goal.Dependencies, func(urn string) bool { return !direct(resource.URN(urn)) })
	return !same || goal.Options.Timeouts.Delete.Seconds() != recorded.CustomTimeouts.Delete ||
		slices.ContainsFunc(goal.Options.SecretOutputs, plain) ||
		o.last.New.Inputs.ContainsSecrets() && !recorded.Inputs.ContainsSecrets()
}

// goes reports whether the entry is an object that the program no longer has.
func (v *survey) goes(e *ledger.Entry) bool {
	o := v.outcomes[e.URN]
	_, deferred := v.deferred()[e.Owner.Node()]
	// A deferred instance is left alone, unless a replacement takes it along.
	stays := o != nil && o.last != nil || deferred && (o == nil || o.deletedAt == 0)
	return e.IsReal() && (e.Delete || !stays)
}

// unregistered adds the delete of a recorded entry.
func (f *findings) unregistered(e *ledger.Entry) {
	change := backends.Change{
		Address: e.Address, Owner: e.Owner, Type: shape.ShortToken(string(e.Type)), Action: plan.Delete,
		Before: visible(e.Inputs), Protected: e.Protect && !e.Delete, Unfinished: e.Delete,
		Sources: f.walk.Deciders(e.Owner), Deciders: f.walk.Deciders(e.Owner),
		Step: f.addStep(order.Change{
			Address: e.Address, Owner: e.Owner, Action: plan.Delete, Superseded: e.Delete, Retained: e.RetainOnDelete,
		}, subjectOf{urn: e.URN, entry: e}),
	}
	f.noteOrigin(&change, e.URN)
	f.add(change)
}

func (f *findings) addDeferred() {
	for node, waitsFor := range f.deferred() {
		f.Order.Deferred[node] = true
		if declared := f.stack.program.Resources[node]; declared != nil {
			f.add(backends.Change{
				Address: node.String(), Owner: node, Type: shape.ShortToken(declared.Token), Action: plan.Deferred,
				Step: backends.NoStep, Sources: f.pending(waitsFor),
			})
		}
	}
}

// pending leaves out the sources that are settled, such as a VPC whose id a waiting lookup is given.
func (f *findings) pending(sources []addr.Address) []addr.Address {
	left := slices.DeleteFunc(slices.Clone(sources), func(a addr.Address) bool {
		_, deferred := f.deferred()[a.Node()]
		_, ran := f.lookups[a]
		return ran || a.Kind == addr.Resource && !f.changed[a] && !f.changed[a.Node().As(addr.Late)] && !deferred
	})
	if len(left) == 0 {
		return sources
	}
	return left
}

// findCascades tells, of the delete-first replacements, which were taken along by another: those
// that the engine deleted before something that they read, and so before they were registered.
func (f *findings) findCascades() {
	deletedFirst := map[resource.URN]int{}
	for i, c := range f.Order.Changes {
		if c.DeleteFirst && f.subjects[i].entry != nil {
			deletedFirst[f.subjects[i].urn] = i
		}
	}
	for urn, i := range deletedFirst {
		e := f.subjects[i].entry
		var with []int
		taken := false
		for _, source := range append(slices.Concat(slices.Collect(maps.Values(e.PropertyDependencies))...), e.ProviderURN(), e.DeletedWith) {
			if j, ok := deletedFirst[source]; ok {
				with, taken = append(with, j), taken || f.outcomes[urn].deletedAt < f.outcomes[source].deletedAt
			}
		}
		if taken {
			slices.Sort(with)
			f.Order.Changes[i].With = slices.Compact(with)
		}
	}
	// What is replaced only by being taken along is no surer than what takes it. The state has sources first.
	for _, e := range f.state.Entries {
		if i, ok := deletedFirst[e.URN]; ok && len(f.Order.Changes[i].With) > 0 && !f.forcedByItself(i) {
			c := &f.Order.Changes[i]
			c.Uncertain = c.Uncertain || !slices.ContainsFunc(c.With, func(j int) bool { return !f.Order.Changes[j].Uncertain })
		}
	}
}

func (f *findings) forcedByItself(change int) bool {
	about := f.subjects[change]
	before, after := visible(about.entry.Inputs), visible(f.outcomes[about.urn].last.New.Inputs)
	return slices.ContainsFunc(parsePaths(about.replaces), func(path value.Path) bool {
		was, _ := before.At(path)
		now, _ := after.At(path)
		return knownPartDiffers(was, now)
	})
}
