// Package rules holds what platc itself decides about real objects. It works on plain values and needs no engine.
package rules

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/value"
)

// Object is what is known of the real thing behind an entry of the state, or behind a planned create.
// An address is only platc's name for it: two addresses may stand for one object, at once or one after the other.
type Object struct {
	Type string
	Site Site
	// ID is empty, and Outputs is null, for an object that is only planned.
	ID              string
	Inputs, Outputs value.Value
}

// Site is where a provider keeps its objects.
type Site struct {
	// Provider is equal for providers that are sure to see the same objects. It is empty while the config is unknown.
	Provider string
	// Cluster is equal for Kubernetes providers of one cluster. It is empty where that cannot be told.
	Cluster string
}

// Index finds the entries that stand for an object. T is the caller's name for an entry.
//
// Two are surely one object if they have
//
//	one Kubernetes cluster, group, kind, namespace and name, or one uid;
//	one provider and id, and types that the schema calls aliases; or
//	one provider, type and id, and equal inputs and outputs.
//
// An equal id alone proves nothing: every random_password has the id "none", and a bucket's versioning has the bucket's.
type Index[T comparable] struct {
	// aliases gives the other tokens of a type. It is asked only where two types share an id.
	aliases func(token string) []string
	byName  map[kubernetesName][]T
	// planned has those that do not exist yet once more, without their namespace.
	planned map[kubernetesName][]T
	byID    map[sitedID]*namesakes[T]
}

type sitedID struct{ provider, id string }

// namesakes are the entries with one provider and id.
type namesakes[T comparable] struct {
	entries []T
	objects []Object
	byType  map[string][]T
	// byContent covers the first `hashed` objects. Most ids have one object, which then need not be hashed.
	byContent map[[sha256.Size]byte][]T
	hashed    int
}

// NewIndex makes an empty index.
func NewIndex[T comparable](aliases func(token string) []string) *Index[T] {
	return &Index[T]{aliases: aliases, byName: map[kubernetesName][]T{}, planned: map[kubernetesName][]T{}, byID: map[sitedID]*namesakes[T]{}}
}

// Add puts an entry in the index.
func (x *Index[T]) Add(entry T, o Object) {
	for _, name := range o.kubernetesNames() {
		x.byName[name] = append(x.byName[name], entry)
		if name.namespace = ""; o.ID == "" {
			x.planned[name] = append(x.planned[name], entry)
		}
	}
	if key, ok := o.sitedID(); ok {
		n := x.byID[key]
		if n == nil {
			n = &namesakes[T]{byType: map[string][]T{}, byContent: map[[sha256.Size]byte][]T{}}
			x.byID[key] = n
		}
		n.entries, n.objects, n.byType[o.Type] = append(n.entries, entry), append(n.objects, o), append(n.byType[o.Type], entry)
	}
}

func (o Object) sitedID() (sitedID, bool) {
	return sitedID{o.Site.Provider, o.ID}, o.ID != "" && o.Site.Provider != "" && !isPatch(o)
}

// Same lists the entries other than self that are surely this object.
func (x *Index[T]) Same(self T, o Object) []T {
	var found []T
	for _, name := range o.kubernetesNames() {
		found = append(found, x.byName[name]...)
		// Only the cluster knows whether a kind has namespaces. If it has none, the id of an existing object shows that.
		if o.ID != "" {
			found = append(found, x.planned[name]...)
		} else {
			name.namespace = ""
			found = append(found, x.byName[name]...)
		}
	}
	if key, ok := o.sitedID(); ok {
		if n := x.byID[key]; n != nil && (len(n.entries) > 1 || n.entries[0] != self) {
			found = append(found, n.same(o, x.aliases)...)
		}
	}
	seen := map[T]bool{self: true}
	return slices.DeleteFunc(found, func(entry T) bool {
		again := seen[entry]
		seen[entry] = true
		return again
	})
}

func (n *namesakes[T]) same(o Object, aliases func(string) []string) (found []T) {
	if len(n.byType[o.Type]) < len(n.entries) {
		for _, alias := range aliases(o.Type) {
			found = append(found, n.byType[alias]...)
		}
	}
	for ; n.hashed < len(n.objects); n.hashed++ {
		if sum, known := n.objects[n.hashed].content(); known {
			n.byContent[sum] = append(n.byContent[sum], n.entries[n.hashed])
		}
	}
	if sum, known := o.content(); known {
		found = append(found, n.byContent[sum]...)
	}
	return found
}

func (o Object) content() (sum [sha256.Size]byte, known bool) {
	all := value.List(value.String(o.Type), o.Inputs, o.Outputs)
	text, err := json.Marshal(all.Revealed())
	return sha256.Sum256(text), err == nil && all.Known()
}

// SameID lists the entries with this object's provider and id, which may or may not be the same thing, or a part of it.
// Kubernetes is left out: there the name says it all, and a Service often has the id of its Deployment.
func (x *Index[T]) SameID(o Object) []T {
	if key, ok := o.sitedID(); ok && x.byID[key] != nil && !IsKubernetes(o.Type) {
		return x.byID[key].entries
	}
	return nil
}

// Likeness says how sure it is that two objects are one.
type Likeness uint8

// The degrees of likeness.
const (
	Different Likeness = iota
	Perhaps
	Surely
)

// Adopts compares what an import has found with a recorded object, for the pairs that an Index cannot settle:
// an import reads other inputs than the spec gave, and the recorded outputs may be out of date.
func Adopts(importID string, found, recorded Object) Likeness {
	switch {
	case found.Type != recorded.Type || found.ID != recorded.ID || isPatch(found):
		return Different
	case found.Site.Cluster != "" && recorded.Site.Cluster != "":
		return Different // The index has compared their names.
	case found.Site.Provider == "" || found.Site.Provider != recorded.Site.Provider:
		return Perhaps
	case importID == found.ID:
		return Surely // The provider finds the object by this id, so no other has it.
	}
	for key, now := range found.Outputs.Unordered() {
		computed := found.Inputs.Get(key).IsNull() && recorded.Inputs.Get(key).IsNull()
		if was := recorded.Outputs.Get(key); computed && !isEmpty(was) && !isEmpty(now) && !was.Equal(now) {
			return Perhaps
		}
	}
	return Surely
}

// MayManage reports whether a recorded command may stand for the object that another has found by an id. Nothing can
// prove that. It is likely if the first has printed the id, reads the same, or would be deleted in the same way.
func MayManage(command Properties, id string, found Object) bool {
	printed, _ := value.ParseJSON(command.Outputs.Get("stdout").Text())
	isID := func(part value.Value) bool { return part.Text() == id }
	alike := func(key string) bool { return command.Inputs.Get(key).Equal(found.Inputs.Get(key)) }
	return value.List(command.Outputs, printed).Holds(isID) || command.Outputs.Get("json").Equal(found.Outputs.Get("json")) ||
		alike("delete") && alike("environment") && !strings.Contains(fmt.Sprint(command.Inputs.Get("delete").Revealed()), "PLATC_STDOUT")
}
