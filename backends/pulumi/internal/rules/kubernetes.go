package rules

import (
	"cmp"
	"strings"

	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// kubernetesName is one way in which a cluster knows an object: by group, kind, namespace and name, or by uid.
type kubernetesName struct{ cluster, group, kind, namespace, name, uid string }

// IsKubernetes reports whether a type is the Kubernetes provider's.
func IsKubernetes(token string) bool { return strings.HasPrefix(token, "kubernetes:") }

// groupAndKind reads a token of the form kubernetes:GROUP/VERSION:KIND.
func groupAndKind(token string) (group, kind string, ok bool) {
	parts := strings.Split(token, ":")
	if len(parts) != 3 || !IsKubernetes(token) {
		return "", "", false
	}
	group, _, ok = strings.Cut(parts[1], "/")
	return group, parts[2], ok
}

// SameKind reports whether two tokens are one kind of Kubernetes object, at whatever apiVersion.
func SameKind(a, b string) bool {
	aGroup, aKind, ok := groupAndKind(a)
	bGroup, bKind, _ := groupAndKind(b)
	return ok && aGroup == bGroup && aKind == bKind
}

// isPatch tells a type such as ConfigMapPatch, which edits an object that someone else owns.
func isPatch(o Object) bool {
	_, kind, ok := groupAndKind(o.Type)
	return ok && strings.HasSuffix(kind, "Patch") && o.Inputs.Get("kind").Text() != kind
}

// HoldsOthers tells the kinds whose delete takes other objects along, whatever those read of it.
func HoldsOthers(token string) bool {
	return token == "kubernetes:core/v1:Namespace" || IsKubernetes(token) && strings.HasSuffix(token, ":CustomResourceDefinition")
}

// place gives the namespace and name that the object has or, if it is only planned, that it is given.
func (o Object) place() (namespace, name string, known bool) {
	if o.ID != "" {
		if namespace, name, namespaced := strings.Cut(o.ID, "/"); namespaced {
			return namespace, name, true
		}
		return "", o.ID, true
	}
	metadata := o.Inputs.Get("metadata")
	if o.Type == shape.ReleaseToken {
		metadata = o.Inputs
	}
	given := value.List(metadata.Get("namespace"), metadata.Get("name"))
	return given.Item(0).Text(), given.Item(1).Text(), given.Known() && given.Item(1).Text() != ""
}

// kubernetesNames are none for another provider's object, and while any part of the name is unknown.
func (o Object) kubernetesNames() (names []kubernetesName) {
	group, kind, ok := groupAndKind(o.Type)
	if !ok || isPatch(o) {
		return nil
	}
	if uid := o.Outputs.Get("metadata").Get("uid").Text(); uid != "" && o.ID != "" {
		names = append(names, kubernetesName{uid: uid})
	}
	cluster := cmp.Or(o.Site.Cluster, o.Site.Provider)
	namespace, name, known := o.place()
	if !known || cluster == "" {
		return names
	}
	in := func(namespace string) kubernetesName {
		return kubernetesName{cluster: cluster, group: group, kind: kind, namespace: namespace, name: name}
	}
	if o.ID != "" {
		return append(names, in(namespace))
	}
	return append(names, in(cmp.Or(namespace, "default")))
}

// IsNamed reports whether a planned object can be told from others before it exists.
func (o Object) IsNamed() bool { return len(o.kubernetesNames()) > 0 }

// TakesOver reports whether creating the object would silently take over one that exists. Kubernetes' apply does that.
func (o Object) TakesOver() bool {
	_, _, ok := groupAndKind(o.Type)
	return ok && !isPatch(o) && o.Type != shape.ReleaseToken
}

// ImportID is the id by which a planned Kubernetes object would be found. It is empty while that is unknown.
func (o Object) ImportID() string {
	namespace, name, known := o.place()
	if !known {
		return ""
	}
	return strings.TrimPrefix(namespace+"/"+name, "/")
}

// ExistsByDryRun reads the outputs that a preview of a create got from the API server. That gives a uid to
// whatever it accepts, and a resourceVersion only to what it has stored before.
func ExistsByDryRun(outputs value.Value) (exists, known bool) {
	metadata := outputs.Get("metadata")
	return metadata.Get("resourceVersion").Text() != "", metadata.Get("uid").Text() != "" && !metadata.IsSecret()
}

// KeptByReplacement is what of a Kubernetes object's outputs a new one of its name is sure to have too. The API server
// previews that create on the object that is still there, and so answers with its uid and all else that it has assigned.
func KeptByReplacement(outputs value.Value) value.Value {
	name := func(of value.Value) value.Value {
		return value.Map(fields{"name": of.Get("name"), "namespace": of.Get("namespace")})
	}
	return name(outputs).With(value.Path{{Key: "metadata"}}, name(outputs.Get("metadata"))) // A Helm release has its name at the top.
}

// Installed lists the objects of a Helm release, as if they were planned. Helm deletes them with the release.
func (o Object) Installed() (objects []Object) {
	if o.Type != shape.ReleaseToken {
		return nil
	}
	names := o.Outputs.Get("resourceNames")
	for _, key := range names.Keys() { // such as Deployment.apps/apps/v1
		qualified, _, _ := strings.Cut(key, "/")
		kind, group, _ := strings.Cut(qualified, ".")
		for _, id := range names.Get(key).Items() {
			namespace, name, found := strings.Cut(id.Text(), "/")
			if !found {
				namespace, name = o.Outputs.Get("status").Get("namespace").Text(), id.Text()
			}
			metadata := value.Map(fields{"namespace": value.String(namespace), "name": value.String(name)})
			objects = append(objects, Object{Type: "kubernetes:" + cmp.Or(group, "core") + "/any:" + kind, Site: o.Site, Inputs: value.Map(fields{"metadata": metadata})})
		}
	}
	return objects
}

// Contains reports whether Kubernetes deletes the other object with this one, which exists: as the
// Namespace that it is in, or the CustomResourceDefinition of its kind.
func (o Object) Contains(other Object) bool {
	group, kind, ok := groupAndKind(other.Type)
	if !ok || !HoldsOthers(o.Type) || isPatch(other) || cmp.Or(o.Site.Cluster, o.Site.Provider) != cmp.Or(other.Site.Cluster, other.Site.Provider) {
		return false
	}
	if spec := o.Inputs.Get("spec"); strings.HasSuffix(o.Type, ":CustomResourceDefinition") {
		return spec.Get("group").Text() == group && spec.Get("names").Get("kind").Text() == kind
	}
	namespace, _, _ := other.place()
	return namespace == o.ID
}
