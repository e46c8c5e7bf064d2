// Package tfstate reads the state of Terraform and OpenTofu, and restates its objects as the bridge would have recorded them.
package tfstate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/model/words"
)

// formatVersion is that of every state since Terraform 0.12.
const formatVersion = 4

const pullAgain = "write the state to a file with `tofu state pull > FILE`, or `terraform state pull`"

// Object is one instance of a managed resource.
type Object struct {
	// Address is Terraform's, as in module.db["eu"].postgresql_role.app[0].
	Address string
	// Lineage is the id that its state has had from the start.
	Lineage string
	// Resource is the address without the last key, and so that of all its instances.
	Resource string
	// Type is Terraform's name for it, as in postgresql_role.
	Type string
	// Path has the modules that it is in, from the outside, and then the resource.
	Path     []Step
	Provider Provider
	// DependsOn are the objects that Terraform would delete after it.
	DependsOn []*Object

	attributes map[string]any
	sensitive  marks
	// secrets are the texts that the state has as sensitive outputs, which an attribute may repeat.
	secrets       []string
	schemaVersion uint64
	private       []byte
}

// file has the fields of a state, and those that give away the files that are mistaken for one.
type file struct {
	Version   *int        `json:"version"`
	Lineage   string      `json:"lineage"`
	Resources *[]resource `json:"resources"`
	Outputs   map[string]struct {
		Value     any
		Sensitive bool
	} `json:"outputs"`

	Encryption string          `json:"encryption_version"`
	ShowFormat string          `json:"format_version"`
	Backend    json.RawMessage `json:"backend"`
}

type resource struct {
	Module, Mode, Type, Name, Provider string
	Instances                          []instance
}

type instance struct {
	Key             any `json:"index_key"`
	Status, Deposed string
	SchemaVersion   uint64 `json:"schema_version"`
	Attributes      map[string]any
	Flat            map[string]string `json:"attributes_flat"`
	Sensitive       [][]pathStep      `json:"sensitive_attributes"`
	Private         []byte
	Dependencies    []string
}

// Recognizes reports whether Terraform or OpenTofu wrote a file, even one that Read refuses.
func Recognizes(data []byte) bool {
	var keys map[string]json.RawMessage
	return json.Unmarshal(data, &keys) == nil && (keys["terraform_version"] != nil || keys["lineage"] != nil || keys["backend"] != nil)
}

// Read gives the managed objects of a file that Recognizes has taken, in its order.
// Data sources are left out. No error quotes a value from the file.
func Read(data []byte) ([]*Object, error) {
	f, err := decode(data)
	if err != nil {
		return nil, err
	}
	var secrets []string
	for _, output := range f.Outputs {
		// A sensitive map does not count: one password makes all of it so, with the host and the name beside it.
		if text, ok := output.Value.(string); ok && output.Sensitive {
			secrets = append(secrets, text)
		}
	}
	var objects []*Object
	var tainted, deposed, flat []string
	needs, seen := map[*Object][]string{}, map[string]bool{}
	for _, r := range *f.Resources {
		if r.Mode == "data" || r.Mode == "ephemeral" {
			continue
		}
		for _, in := range r.Instances {
			o, err := r.object(in)
			switch {
			case err != nil:
				return nil, damaged(err.Error())
			case in.Deposed != "":
				deposed = append(deposed, o.Address)
				continue
			case seen[o.Address]:
				return nil, damaged("it has " + o.Address + " twice")
			case in.Status == "tainted":
				tainted = append(tainted, o.Address)
			case in.Status != "":
				return nil, damaged(o.Address + " has an unknown status")
			case in.Flat != nil:
				flat = append(flat, o.Address)
			case len(in.Attributes) == 0:
				return nil, damaged(o.Address + " has no attributes")
			}
			o.Lineage, o.secrets = f.Lineage, secrets
			objects, needs[o], seen[o.Address] = append(objects, o), in.Dependencies, true
		}
	}
	err = errors.Join(
		unfinished(deposed, "the replacement of %s is not finished, and nobody would delete the old object", "finish it with `tofu apply`"),
		unfinished(tainted, "Terraform is going to replace what is tainted: %s", "replace it with `tofu apply`, or keep it with `tofu untaint ADDRESS`"),
		unfinished(flat, "the state still has %s in the form of Terraform 0.11", "bring it up to date with `tofu apply -refresh-only`"))
	if err != nil {
		return nil, err
	}
	link(objects, needs)
	return objects, nil
}

func unfinished(addresses []string, format, help string) error {
	if len(addresses) == 0 {
		return nil
	}
	return fmt.Errorf(format+"\n  help: %s, and pull the state again", words.Few(addresses, 5), help)
}

func damaged(how string) error {
	return fmt.Errorf("the Terraform state is damaged: %s\n  help: %s", how, pullAgain)
}

func decode(data []byte) (*file, error) {
	var f file
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	// This goes on past a field of the wrong form, which in a file of another version is no damage.
	err := decoder.Decode(&f)
	mismatch, mismatched := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case f.Encryption != "":
		return nil, errors.New("OpenTofu has encrypted this state, and platc does not have its key\n" +
			"  help: in the configuration's folder, `tofu state pull > FILE` writes it decrypted; delete that file after the import")
	case f.ShowFormat != "":
		return nil, fmt.Errorf("this is what `show -json` prints, which lacks the providers' private data\n  help: %s", pullAgain)
	case f.Backend != nil && f.Resources == nil:
		return nil, fmt.Errorf("this file only says which backend holds the state\n  help: %s", pullAgain)
	case mismatched && mismatch.Field == "version":
		return nil, damaged("its version is no number")
	case f.Version == nil:
		return nil, damaged("it has no version")
	case *f.Version > formatVersion:
		return nil, fmt.Errorf("the Terraform state has format %d, and this platc reads only format %d\n  help: upgrade platc", *f.Version, formatVersion)
	case *f.Version < formatVersion:
		return nil, fmt.Errorf("the Terraform state has format %d, from before Terraform 0.12\n"+
			"  help: apply it once with Terraform 0.13 or later, and pull the state again", *f.Version)
	case mismatched:
		return nil, damaged(fmt.Sprintf("`%s` has the wrong form in line %d", mismatch.Field, bytes.Count(data[:min(int(mismatch.Offset), len(data))], []byte("\n"))+1))
	case err != nil:
		return nil, damaged("a provider's private data is not base64")
	case f.Resources == nil:
		return nil, damaged("it has no list of resources")
	}
	return &f, nil
}

func (r resource) object(in instance) (*Object, error) {
	name := strings.TrimPrefix(r.Module+"."+r.Type+"."+r.Name, ".")
	key, keyed := keyOf(in.Key)
	path, inModules := parseModules(r.Module)
	provider, provided := parseProvider(r.Provider)
	if r.Mode != "managed" || r.Type == "" || r.Name == "" || !inModules || !provided || in.Key != nil && !keyed {
		return nil, fmt.Errorf("the address, mode or provider of %q cannot be read", name)
	}
	o := &Object{
		Address: name + keyText(in.Key), Resource: name, Type: r.Type, Path: append(path, Step{Name: r.Name, Key: key, Keyed: keyed}), Provider: provider,
		attributes: in.Attributes, schemaVersion: in.SchemaVersion, private: in.Private,
	}
	for _, steps := range in.Sensitive {
		o.sensitive = append(o.sensitive, pathOf(steps))
	}
	return o, nil
}

// pathStep is a step on the way to a sensitive value: an attribute's name, or a typed key.
type pathStep struct{ Value any }

// pathOf stops at a step that it cannot take, as into a set, so that all below is sensitive.
func pathOf(steps []pathStep) (path value.Path) {
	for _, step := range steps {
		key := step.Value
		if typed, ok := key.(map[string]any); ok {
			key = typed["value"]
		}
		text, ok := keyOf(key)
		if !ok {
			break
		}
		path = path.Child(text)
	}
	return path
}
