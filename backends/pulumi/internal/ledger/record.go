package ledger

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/value"
)

// FormatVersion is the version of the record's stored form.
const FormatVersion = 1

// Record is what platc keeps in a stack beside Pulumi's own entries. Its maps are by address.
// It is stored as the inputs of one entry, so it changes together with the rest of the state.
type Record struct {
	Version int              `json:"formatVersion"`
	History backends.History `json:"history"`
	// Addresses has, by component and logical name, the addresses that cannot be read off that name.
	Addresses map[string]string `json:"addresses,omitempty"`
	// Early and Serial mark resources.
	Early  map[string]bool `json:"deleteEarly,omitempty"`
	Serial map[string]bool `json:"serial,omitempty"`
	// Owed has, for each afterCreate that is not passed yet, a digest of the ids that its owner had before.
	Owed map[string]string `json:"owed,omitempty"`
	// Adopted has the id of each adopted object. It is empty while the adoption runs.
	Adopted map[string]string `json:"adopted,omitempty"`
	// OwedLate is like Owed, for late properties under ignoreChanges, which each new object gets once.
	OwedLate map[string]string `json:"owedLate,omitempty"`
	// Charts has a digest of the local chart of each Helm release.
	Charts map[string]string `json:"charts,omitempty"`
	// Credentials marks the providers whose stored config is not enough to log in.
	Credentials map[string]bool `json:"credentials,omitempty"`
	// Suspects marks the objects that a delete may have taken along, until they have been read back.
	Suspects map[string]bool `json:"suspects,omitempty"`
	// FirstRelease is when that release created the last of its objects here. It is zero in that release's own records.
	FirstRelease time.Time `json:"firstRelease,omitzero"`
	Scaffold     *scaffold `json:"scaffold,omitempty"`

	// What follows may hold secrets, so it is stored as properties, which Pulumi encrypts one by one.

	// Waits has each beforeDelete, by instance or component.
	Waits map[string]value.Value `json:"-"`
	// FormerWaits has a list of each earlier `wait` that still holds, for the `objects` that are not deleted yet.
	FormerWaits map[string]value.Value `json:"-"`
	// Durings has, by holder, a list of its rules that name deletes.
	Durings map[string]value.Value `json:"-"`
	// Held has the `original` and `set` assignments of each holder that may be in its `during` state.
	Held map[string]value.Value `json:"-"`
	// Late has the late values `given` to an instance, where its provider `stored` them in another form.
	Late map[string]value.Value `json:"-"`
}

func (r *Record) sections() map[string]*map[string]value.Value {
	return map[string]*map[string]value.Value{
		"waits": &r.Waits, "formerWaits": &r.FormerWaits, "during": &r.Durings, "held": &r.Held, "late": &r.Late,
	}
}

// clone copies the record, and gives it every map.
func (r Record) clone() Record {
	r.Version = FormatVersion
	r.Addresses, r.Owed, r.Adopted = copyOf(r.Addresses), copyOf(r.Owed), copyOf(r.Adopted)
	r.Early, r.Serial = copyOf(r.Early), copyOf(r.Serial)
	r.OwedLate, r.Charts, r.Credentials, r.Suspects = copyOf(r.OwedLate), copyOf(r.Charts), copyOf(r.Credentials), copyOf(r.Suspects)
	for _, section := range r.sections() {
		*section = copyOf(*section)
	}
	return r
}

func copyOf[V any](m map[string]V) map[string]V {
	copied := make(map[string]V, len(m))
	maps.Copy(copied, m)
	return copied
}

func decodeRecord(inputs resource.PropertyMap) (Record, error) {
	stored := property.FromMap(inputs)
	var r Record
	if err := json.Unmarshal([]byte(stored.Get("record").Text()), &r); err != nil {
		return Record{}, fmt.Errorf("platc's record in the stack's state is damaged: %w", err)
	}
	if r.Version > FormatVersion {
		return Record{}, fmt.Errorf("the stack was written by a newer platc (record format %d, this one reads %d): upgrade platc", r.Version, FormatVersion)
	}
	r = r.clone()
	for name, section := range r.sections() {
		for _, address := range stored.Get(name).Keys() {
			(*section)[address] = stored.Get(name).Get(address)
		}
	}
	return r, nil
}

// Inputs is the record in its stored form.
func (r *Record) Inputs() resource.PropertyMap {
	text, err := json.Marshal(r)
	if err != nil {
		panic(err) // it holds only strings, booleans and a time
	}
	fields := map[string]value.Value{"record": value.String(string(text))}
	for name, section := range r.sections() {
		if len(*section) > 0 {
			fields[name] = value.Map(*section)
		}
	}
	return property.ToMap(value.Map(fields))
}

// EncodeAssignments gives the stored form of assignments.
func EncodeAssignments(assignments []compiler.Assignment) value.Value {
	items := make([]value.Value, len(assignments))
	for i, a := range assignments {
		items[i] = value.Map(map[string]value.Value{"path": value.String(a.Path.String()), "value": a.Value})
	}
	return value.List(items...)
}

// DecodeAssignments reads what EncodeAssignments gives.
func DecodeAssignments(stored value.Value) []compiler.Assignment {
	var assignments []compiler.Assignment
	for _, item := range stored.Items() {
		if path, err := value.ParsePath(item.Get("path").Text()); err == nil {
			assignments = append(assignments, compiler.Assignment{Path: path, Value: item.Get("value")})
		}
	}
	return assignments
}

// Assign lays assignments over properties. A null value removes its property.
func Assign(properties value.Value, assignments []compiler.Assignment) value.Value {
	for _, a := range assignments {
		if a.Value.IsNull() {
			properties = properties.Without(a.Path)
		} else {
			properties = properties.With(a.Path, a.Value)
		}
	}
	return properties
}

// Current gives the assignments that would put back what properties has at these paths.
func Current(properties value.Value, paths []value.Path) []compiler.Assignment {
	current := make([]compiler.Assignment, len(paths))
	for i, path := range paths {
		current[i].Path = path
		current[i].Value, _ = properties.At(path)
	}
	return current
}

// Paths lists where assignments go.
func Paths(assignments []compiler.Assignment) []value.Path {
	paths := make([]value.Path, len(assignments))
	for i, a := range assignments {
		paths[i] = a.Path
	}
	return paths
}

// Hold is a holder's way into its `during` state, and back.
type Hold struct{ Original, Set []compiler.Assignment }

// Hold gives the hold on an instance, if it has one.
func (r *Record) Hold(address string) (Hold, bool) {
	stored, ok := r.Held[address]
	return Hold{Original: DecodeAssignments(stored.Get("original")), Set: DecodeAssignments(stored.Get("set"))}, ok
}

// SetHold notes that an instance may be in its `during` state.
func (r *Record) SetHold(address string, h Hold) {
	r.Held[address] = value.Map(map[string]value.Value{"original": EncodeAssignments(h.Original), "set": EncodeAssignments(h.Set)})
}
