package importing

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	pkgstack "github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/providers"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/keys"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/backends/pulumi/internal/stack"
	"github.com/platc/platc/backends/pulumi/internal/state"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// readExport reads what `pulumi stack export` prints. It needs the key only if a secret in it is encrypted.
func readExport(ctx context.Context, s *stack.Stack, content []byte) (*source, error) {
	var export struct {
		apitype.UntypedDeployment
		Checkpoint json.RawMessage
	}
	switch err := json.Unmarshal(content, &export); {
	case err == nil && export.Checkpoint != nil:
		return nil, errors.New("it is a file of Pulumi's store, and not an export\n  help: write one with `pulumi stack export > FILE`")
	case err != nil || len(export.Deployment) == 0:
		return nil, errOtherFormat
	}
	deployment, err := pkgstack.UnmarshalUntypedDeployment(ctx, &export.UntypedDeployment)
	if _, features := errors.AsType[*pkgstack.ErrDeploymentUnsupportedFeatures](err); features || errors.Is(err, pkgstack.ErrDeploymentSchemaVersionTooNew) {
		return nil, fmt.Errorf("a newer Pulumi wrote it: %w\n  help: upgrade platc", err)
	}
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	if err := checkNames(deployment); err != nil {
		return nil, err
	}
	ring := keys.New(s.Root, os.LookupEnv)
	switch key := deployment.SecretsProviders; {
	case !bytes.Contains(export.Deployment, []byte(`"ciphertext"`)):
		deployment.SecretsProviders = nil
	case key == nil:
		return nil, errors.New("it is damaged: it has encrypted secrets, and names no key")
	default:
		if _, err := ring.OfType(ctx, key.Type, key.State); err != nil {
			return nil, fmt.Errorf("%w\n  help: give the old stack's key, or export it with --show-secrets", err)
		}
	}
	snapshot, err := pkgstack.DeserializeDeploymentV3(ctx, *deployment, ring)
	if err != nil {
		return nil, fmt.Errorf("a value in it cannot be read or decrypted: %w", err)
	}
	if err := snapshot.VerifyIntegrity(); err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	found, err := fromSnapshot(snapshot, s)
	if err == nil && bytes.Contains(export.Deployment, []byte(`"plaintext"`)) {
		retire := found.retire
		found.retire = func(left []*entry) []string {
			return append(retire(left), "The export has its secrets in plain text: if it is a file, delete it.")
		}
	}
	return found, err
}

// checkNames comes first, because Pulumi panics at a name that it cannot take apart.
func checkNames(deployment *apitype.DeploymentV3) error {
	if err := state.CheckURNs(deployment); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	all := slices.Clone(deployment.Resources)
	for _, op := range deployment.PendingOperations {
		all = append(all, op.Resource)
	}
	for i, r := range all {
		pending := i >= len(deployment.Resources) // A create has no id yet.
		if r.Type != r.URN.Type() || r.Custom && (strings.Count(string(r.Type), ":") != 2 || r.ID == "" && !pending) {
			return fmt.Errorf("it is damaged: %s has no id, or a type that does not fit", r.URN)
		}
	}
	return nil
}

// fromSnapshot takes a snapshot that has passed Pulumi's integrity check.
func fromSnapshot(snapshot *deploy.Snapshot, into *stack.Stack) (*source, error) {
	var open []string
	for _, op := range snapshot.PendingOperations {
		open = append(open, fmt.Sprintf("%s %s", op.Type, op.Resource.URN.Name()))
	}
	states, entries, uses := map[resource.URN]*pkgresource.State{}, map[resource.URN]*entry{}, map[string]int{}
	found := &source{}
	for _, state := range snapshot.Resources {
		if states[state.URN] = state; state.Delete || state.PendingReplacement {
			open = append(open, "replacing "+state.URN.Name())
		}
		if state.ViewOf != "" || state.Custom && !state.External && !providers.IsProviderType(state.Type) {
			e := entryOf(state, states)
			for _, urn := range state.Dependencies {
				if entries[urn] != nil {
					e.needs = append(e.needs, entries[urn])
				}
			}
			entries[state.URN], found.entries = e, append(found.entries, e)
			uses[e.address]++
		}
	}
	if len(open) > 0 {
		return nil, fmt.Errorf("it has pending operations (%s), so it may not know all its objects\n"+
			"  help: settle them with the old program, by `pulumi refresh` and `pulumi up`, and then import", words.Few(open, 5))
	}
	for _, e := range found.entries {
		if uses[e.address] > 1 {
			e.address = e.alias
		}
	}
	// A Pulumi state is in the sequence in which its steps happened to end.
	slices.SortFunc(found.entries, func(a, b *entry) int { return strings.Compare(a.address, b.address) })
	found.retire = func(left []*entry) []string { return retireStack(found.entries[0].object.URN, into, len(left)) }
	return found, nil
}

// entryOf names an object by its parents, its kind and its name, as in shop/database/Secret:login.
func entryOf(state *pkgresource.State, states map[resource.URN]*pkgresource.State) *entry {
	e := &entry{alias: string(state.URN), name: state.URN.Name(), object: state}
	e.address = string(state.Type[strings.LastIndexByte(string(state.Type), ':')+1:]) + ":" + e.name
	for parent := states[state.Parent]; parent != nil && parent.Type != resource.RootStackType; parent = states[parent.Parent] {
		e.parents, e.address = append(e.parents, parent.URN.Name()), parent.URN.Name()+"/"+e.address
	}
	if reference, err := providers.ParseReference(state.Provider); err == nil {
		e.provider, e.config = reference.URN().Name(), settingsOf(property.Visible(states[reference.URN()].Inputs))
	}
	if state.ViewOf != "" {
		e.unfit = "only its parent's provider can manage it"
	}
	return e
}

func settingsOf(config value.Value) value.Value { return config.Without(value.Path{{Key: "version"}}) }

func retireStack(urn resource.URN, into *stack.Stack, left int) []string {
	name := urn.Stack().String()
	lines := []string{
		fmt.Sprintf("The Pulumi stack %s of %s still has these objects. Do not run `pulumi destroy` or `pulumi up` on it.", name, urn.Project()),
		"To retire it and destroy nothing, run this in the old program's folder:",
		"  " + words.Shell("pulumi", "stack", "rm", "--force", name),
	}
	if left > 0 {
		lines = append(lines, "That forgets what was left out too. To keep the stack for those, take each imported object out of its program, and run:",
			"  pulumi state delete --force URN")
	}
	if name == into.Program.Stack.Stage && urn.Project().String() == into.Program.Project {
		lines = append(lines, "Careful: platc's stack has the same project and name, and those commands would remove its state just as well.",
			"Run them only where `pulumi whoami -v` shows another store than platc's. If the source is a backup of this stack, there is nothing to retire.")
	}
	return lines
}
