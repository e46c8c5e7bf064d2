package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	pkgresource "github.com/pulumi/pulumi/pkg/v3/resource"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/redact"
)

// copySnapshot gives a snapshot that may be edited without a trace in the original.
// Nil counts as empty, and the manifest is made anew.
func copySnapshot(from *deploy.Snapshot) *deploy.Snapshot {
	manifest := deploy.Manifest{Time: time.Now(), Version: Version()}
	manifest.Magic = manifest.NewMagic()
	if from == nil {
		return &deploy.Snapshot{Manifest: manifest}
	}
	to := *from
	to.Manifest = manifest
	to.Snippets = slices.Clone(from.Snippets)
	to.Extensions = maps.Clone(from.Extensions)
	to.Resources = make([]*pkgresource.State, len(from.Resources))
	for i, res := range from.Resources {
		to.Resources[i] = copyState(res)
	}
	to.PendingOperations = slices.Clone(from.PendingOperations)
	for i, op := range to.PendingOperations {
		to.PendingOperations[i].Resource = copyState(op.Resource)
	}
	return &to
}

// soundCopy is copySnapshot for a snapshot that is about to be run or stored.
func soundCopy(from *deploy.Snapshot) (*deploy.Snapshot, error) {
	if _, ok := from.SecretsManager.(blinded); ok {
		return nil, errors.New("this state was read with its secrets blinded, so it can be neither run nor stored")
	}
	snapshot := copySnapshot(from)
	if err := snapshot.VerifyIntegrity(); err != nil {
		return nil, fmt.Errorf("the state is inconsistent, so nothing was changed: %w", err)
	}
	return snapshot, nil
}

// copyState leaves out where in Go the resource was registered: that is a path on the machine that built platc.
func copyState(from *pkgresource.State) *pkgresource.State {
	if from == nil {
		return nil
	}
	from.Lock.Lock()
	defer from.Lock.Unlock()
	to := from.Copy()
	to.Inputs, to.Outputs = copyProperties(from.Inputs), copyProperties(from.Outputs)
	to.ReplaceWith = slices.Clone(from.ReplaceWith)
	to.SourcePosition, to.StackTrace = "", nil
	return to
}

func copyProperties(from resource.PropertyMap) resource.PropertyMap {
	to := maps.Clone(from)
	for key, value := range to {
		to[key] = copyProperty(value)
	}
	return to
}

func copyProperty(from resource.PropertyValue) resource.PropertyValue {
	switch {
	case from.IsObject():
		return resource.NewProperty(copyProperties(from.ObjectValue()))
	case from.IsArray():
		items := slices.Clone(from.ArrayValue())
		for i, item := range items {
			items[i] = copyProperty(item)
		}
		return resource.NewProperty(items)
	case from.IsSecret():
		return resource.MakeSecret(copyProperty(from.SecretValue().Element))
	}
	return from
}

// conceal keeps out of the plain state the secrets that carry no mark: an output that is to be secret but did not
// come through the engine, and what a provider has quoted in the reasons for a partial failure.
func conceal(res *pkgresource.State) {
	res.Lock.Lock()
	defer res.Lock.Unlock()
	for _, name := range res.AdditionalSecretOutputs {
		if output, ok := res.Outputs[name]; ok && name != "id" && !output.IsSecret() {
			res.Outputs[name] = resource.MakeSecret(output)
		}
	}
	if len(res.InitErrors) == 0 {
		return
	}
	var secrets redact.Filter
	secrets.AddValue(property.FromMap(res.Inputs))
	secrets.AddValue(property.FromMap(res.Outputs))
	res.InitErrors = slices.Clone(res.InitErrors)
	for i, reason := range res.InitErrors {
		res.InitErrors[i] = secrets.Text(reason)
	}
}

// settle lets the caller edit what an update left. It gives the snapshot to store and the update's error, and stores one in any case,
// because an inconsistent record of real resources can be repaired and a lost one cannot.
func settle(left *deploy.Snapshot, edit func(*deploy.Snapshot, error), outcome error) (*deploy.Snapshot, error) {
	settled := copySnapshot(left)
	if edit != nil {
		edit(settled, outcome)
	}
	err := settled.VerifyIntegrity()
	if err == nil {
		return settled, outcome
	}
	if unedited := copySnapshot(left); unedited.VerifyIntegrity() == nil {
		return unedited, unstored(outcome, fmt.Errorf("the state was stored without platc's closing edits, which made it inconsistent: %w", err))
	}
	return settled, unstored(outcome, fmt.Errorf("the state was stored, but is inconsistent; mend it with `platc pulumi STACK -- state repair`: %w", err))
}
