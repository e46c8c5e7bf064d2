package rules

import (
	"maps"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
)

// Record is what platc keeps in a stack beside Pulumi's own entries. Its maps are by address.
// It is stored as the inputs of one entry, so it changes together with the rest of the state. See codec.go.
type Record struct {
	Version int              `json:"formatVersion"`
	History backends.History `json:"history"`
	// Addresses has, by component and logical name, the addresses that cannot be read off that name.
	Addresses map[string]string `json:"addresses,omitempty"`
	// Apart marks the resources whose objects have a hash in their logical name, bar those that Addresses has without one.
	Apart map[string]bool `json:"apart,omitempty"`
	// Early and Serial mark the resources that have `deleteEarly` and `serial`.
	Early  map[string]bool `json:"deleteEarly,omitempty"`
	Serial map[string]bool `json:"serial,omitempty"`
	// Owed has the owners of each afterCreate that may be due. The value is a digest of the objects that the owner
	// had before the apply: if it has others now, they were created, and the wait has not been passed. Or it is InTurn.
	Owed map[string]string `json:"owed,omitempty"`
	// Adopted has the id of each adopted object. It is empty while the adoption runs.
	Adopted map[string]string `json:"adopted,omitempty"`
	// OwedLate is like Owed, for late properties under ignoreChanges, which each new object gets once.
	OwedLate map[string]string `json:"owedLate,omitempty"`
	// Charts has a digest of the local chart of each Helm release.
	Charts map[string]string `json:"charts,omitempty"`
	// Credentials marks the providers whose stored config is not enough to log in.
	Credentials map[string]bool `json:"credentials,omitempty"`
	// Defaults marks the instances that have been sent all of their schema's defaults from the start.
	Defaults map[string]bool `json:"defaults,omitempty"`
	// Suspects marks the objects that a delete may have taken along, until they have been read back.
	Suspects map[string]bool `json:"suspects,omitempty"`
	// FirstRelease is when that release created the last of its objects here. It is zero in that release's own records.
	FirstRelease time.Time `json:"firstRelease,omitzero"`
	Scaffold     *Scaffold `json:"scaffold,omitempty"`

	// What follows may hold secrets, so it is stored as properties, which Pulumi encrypts one by one.

	// Waits has each beforeDelete, by instance or component.
	Waits map[string]*compiler.Pause `json:"-"`
	// FormerWaits has the earlier ones that still hold for objects that are not deleted yet.
	FormerWaits map[string][]FormerWait `json:"-"`
	// Durings has, by holder, its `during` rules that name deletes. Those that read each are by instance.
	Durings map[string][]During `json:"-"`
	// Held has the holders that may be in their `during` state.
	Held map[string]Hold `json:"-"`
	// Late has the late values of the instances whose provider stores them in another form than it was given.
	Late map[string]Late `json:"-"`
}

// InTurn is what Owed has for the instance that a roll has begun to change. An update leaves it the same object,
// so no digest could tell. It owes its afterCreate whatever has become of it.
const InTurn = "rolling"

// FormerWait is a beforeDelete as it was when some objects were current.
type FormerWait struct {
	Wait    *compiler.Pause
	Objects []Birth
}

// Birth tells an object from the others that have had its address. It lasts through updates and moves.
type Birth string

// During is the part of a `during` rule that outlives the spec: what to set while these resources are deleted.
type During struct {
	Delete []addr.Address
	Set    []compiler.Assignment
}

// Hold is a holder's way into its `during` state, and back.
type Hold struct{ Original, Set []compiler.Assignment }

// Late is the late values that an instance was last given, and what its provider made of them.
type Late struct{ Given, Stored []compiler.Assignment }

// Scaffold is how to undo the edits to the state that make the engine keep one phase's sequence. It is stored
// with those edits, so that after a crash any reader can undo them. Its maps are by URN and id.
type Scaffold struct {
	Edges   map[string]Edges `json:"edges,omitempty"`
	Protect map[string]bool  `json:"protect,omitempty"`
}

// Edges are an entry's name and dependencies as they were.
type Edges struct {
	URN                  resource.URN                            `json:"urn"`
	Dependencies         []resource.URN                          `json:"dependencies,omitempty"`
	PropertyDependencies map[resource.PropertyKey][]resource.URN `json:"propertyDependencies,omitempty"`
}

// Clone copies the record, and gives it every map. The values in the maps are shared, so they are replaced and never edited.
func (r Record) Clone() Record {
	r.Version = FormatVersion
	r.Addresses, r.Owed, r.Adopted = copyOf(r.Addresses), copyOf(r.Owed), copyOf(r.Adopted)
	r.Early, r.Serial, r.Defaults, r.Apart = copyOf(r.Early), copyOf(r.Serial), copyOf(r.Defaults), copyOf(r.Apart)
	r.OwedLate, r.Charts, r.Credentials, r.Suspects = copyOf(r.OwedLate), copyOf(r.Charts), copyOf(r.Credentials), copyOf(r.Suspects)
	r.Waits, r.FormerWaits, r.Durings, r.Held, r.Late = copyOf(r.Waits), copyOf(r.FormerWaits), copyOf(r.Durings), copyOf(r.Held), copyOf(r.Late)
	return r
}

func copyOf[V any](m map[string]V) map[string]V {
	copied := make(map[string]V, len(m))
	maps.Copy(copied, m)
	return copied
}

// NoteOwner marks the addresses under which the record may say something of an instance: its own, that of
// its resource, and those of the components and includes around it.
func NoteOwner(set map[string]bool, owner addr.Address) {
	for _, a := range append(owner.Wholes(), owner, owner.Node()) {
		set[a.String()] = true
	}
}

// KeepOnly drops what the record says of all other addresses.
func (r *Record) KeepOnly(present map[string]bool) {
	maps.DeleteFunc(r.Addresses, func(_, address string) bool { return !present[address] })
	keepOnly(r.Apart, present)
	keepOnly(r.Early, present)
	keepOnly(r.Serial, present)
	keepOnly(r.Owed, present)
	keepOnly(r.Adopted, present)
	keepOnly(r.OwedLate, present)
	keepOnly(r.Charts, present)
	keepOnly(r.Credentials, present)
	keepOnly(r.Defaults, present)
	keepOnly(r.Waits, present)
	keepOnly(r.FormerWaits, present)
	keepOnly(r.Durings, present)
	keepOnly(r.Held, present)
	keepOnly(r.Late, present)
}

func keepOnly[V any](m map[string]V, present map[string]bool) {
	maps.DeleteFunc(m, func(address string, _ V) bool { return !present[address] })
}

// Move makes the record follow instances to new addresses. staying has the instances, resources and components
// that keep an object where it is. A rule of a resource goes with each instance that leaves, and stays for the others.
func (r *Record) Move(to map[addr.Address]addr.Address, staying map[string]bool) {
	// owners has the new addresses of what is recorded of objects, and nodes those of the rules of whole resources.
	owners, nodes := map[string][]addr.Address{}, map[string][]addr.Address{}
	for _, target := range to {
		if !staying[target.String()] {
			owners[target.String()] = nil // It is from an apply that failed to create anything there.
		}
	}
	for _, from := range slices.SortedFunc(maps.Keys(to), addr.Compare) {
		owners[from.String()] = []addr.Address{to[from]}
		if from.Keyed {
			nodes[from.String()] = owners[from.String()] // for a `during` that reads each
		}
		node, target := from.Node().String(), to[from].Node()
		if nodes[node] == nil && staying[node] {
			nodes[node] = []addr.Address{from.Node()}
		}
		if !slices.Contains(nodes[node], target) {
			nodes[node] = append(nodes[node], target)
		}
	}
	r.Owed, r.Adopted, r.Held = rekeyed(r.Owed, owners), rekeyed(r.Adopted, owners), rekeyed(r.Held, owners)
	r.Waits, r.FormerWaits, r.Late = rekeyed(r.Waits, owners), rekeyed(r.FormerWaits, owners), rekeyed(r.Late, owners)
	r.OwedLate, r.Charts, r.Credentials = rekeyed(r.OwedLate, owners), rekeyed(r.Charts, owners), rekeyed(r.Credentials, owners)
	r.Defaults = rekeyed(r.Defaults, owners)
	r.Early, r.Serial, r.Durings = rekeyed(r.Early, nodes), rekeyed(r.Serial, nodes), rekeyed(r.Durings, nodes)
	for holder, stored := range r.Durings {
		moved := make([]During, len(stored))
		for i, rule := range stored {
			moved[i].Set = rule.Set
			for _, node := range rule.Delete {
				if nodes[node.String()] == nil {
					moved[i].Delete = append(moved[i].Delete, node)
				}
				moved[i].Delete = append(moved[i].Delete, nodes[node.String()]...)
			}
		}
		r.Durings[holder] = moved
	}
}

// rekeyed puts each value under all of its new keys, in place of one that is there.
func rekeyed[V any](m map[string]V, to map[string][]addr.Address) map[string]V {
	out := maps.Clone(m)
	for key := range to {
		delete(out, key)
	}
	for _, key := range slices.Sorted(maps.Keys(m)) {
		for _, target := range to[key] {
			out[target.String()] = m[key]
		}
	}
	return out
}
