package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/platc/platc/internal/testing/testbed"
)

// TestDifferentialKubernetes plays each history on a real API server, in a namespace of its own. After every step
// the server must hold what kubeStep.judge expects.
func TestDifferentialKubernetes(t *testing.T) {
	t.Parallel()
	testbed.Program(t, "pulumi-resource-kubernetes")
	kubeconfig := testbed.Kubernetes(t)
	server := newKubeServer(t, kubeconfig)

	forEachSeed(t, func(t *testing.T, h *history) {
		namespace := kubeNamespace{server, t, fmt.Sprint("seed-", h.seed)}
		namespace.call(http.MethodPost, "/api/v1/namespaces", fields{"metadata": fields{"name": namespace.name}}, nil)
		for _, kind := range kubeKinds {
			bystander := kubeObject{kubeKey: kubeKey{kind, kubeBystander}}
			namespace.call(http.MethodPost, namespace.collection(bystander), bystander.manifest(""), nil)
		}
		providers := fields{"kubernetes": fields{"config": fields{"kubeconfig": kubeconfig, "namespace": namespace.name}}}

		for _, step := range kubeHistory(h.random) {
			h.begin(step.edits)
			var flags []string
			if o := step.annotated; o != nil {
				// The spec never sets this annotation, so no field manager conflicts over it.
				patch := fields{"metadata": fields{"annotations": fields{kubeHandAnnotation: fmt.Sprint(h.steps)}}}
				namespace.call(http.MethodPatch, namespace.path(*o), patch, nil)
				flags = []string{"--refresh"}
			}
			if o := step.deleted; o != nil {
				namespace.call(http.MethodDelete, namespace.path(*o), nil, nil)
				flags = []string{"--refresh"}
			}
			before := namespace.objects(step.before)
			shown := h.apply(providers, step.after.components(namespace.name), kubeComponents, flags...)
			if faults := step.judge(before, namespace.objects(step.after), replacedAddresses(shown)); len(faults) > 0 {
				t.Fatalf("the server differs from the model\n%s", strings.Join(faults, "\n"))
			}
		}
	})
}

const (
	kubeBystander      = "bystander" // the name of one object of each kind that no spec declares
	kubeHandAnnotation = "by-hand"
)

// judge is the model. It gets the namespace before and after the apply, and what the plan said it would replace.
func (s *kubeStep) judge(before, after map[kubeKey]liveObject, replaced []string) (faults []string) {
	fault := func(key kubeKey, format string, args ...any) {
		faults = append(faults, key.String()+" "+fmt.Sprintf(format, args...))
	}
	for _, o := range s.after {
		now, exists := after[o.kubeKey]
		if !exists {
			fault(o.kubeKey, "is declared, and does not exist")
			continue
		}
		if want := s.after.content(o); !holds(now.content, want) {
			fault(o.kubeKey, "is not as declared\n  want %v\n  got  %v", want, now.content)
		}
		was, existed := before[o.kubeKey]
		old := s.before.byKey(o.kubeKey)
		switch {
		case !existed || old == nil:
		case now.UID == was.UID:
			if now.Annotations[kubeHandAnnotation] != was.Annotations[kubeHandAnnotation] {
				fault(o.kubeKey, "lost the annotation that was set by hand")
			}
		case !slices.ContainsFunc(replaced, o.hasAddress) && !slices.ContainsFunc(replaced, old.hasAddress):
			fault(o.kubeKey, "has a new uid, and the plan showed no replacement of it")
		case o.kind == kubeDeployment && o.id == old.id:
			// Only a name can force that. A ConfigMap that it reads must not take it along.
			fault(o.kubeKey, "was replaced, though all of its edits can be made in place")
		}
	}
	for key, now := range after {
		switch {
		case key.name == kubeBystander:
			if was := before[key]; now.UID != was.UID || now.ResourceVersion != was.ResourceVersion {
				fault(key, "was never declared, and has changed")
			}
		case s.after.byKey(key) == nil:
			fault(key, "is not declared, and exists")
		}
	}
	for _, kind := range kubeKinds {
		if key := (kubeKey{kind, kubeBystander}); after[key].UID == "" {
			fault(key, "was never declared, and is gone")
		}
	}
	slices.Sort(faults)
	return faults
}

// holds reports whether got has all of want. The server adds defaults, so its maps may have more keys.
func holds(got, want any) bool {
	switch want := want.(type) {
	case fields:
		got, _ := got.(fields)
		for key, value := range want {
			if !holds(got[key], value) {
				return false
			}
		}
		return true
	case []any:
		got, _ := got.([]any)
		return slices.EqualFunc(got, want, holds)
	}
	return fmt.Sprint(got) == fmt.Sprint(want) // JSON's numbers come back as floats
}

// replacedAddresses reads the replacements from a text plan, where a component's changes follow its heading:
//
//	~ back  the component's definition changed
//	    ± r2   kubernetes:core/v1:ConfigMap  REPLACE
func replacedAddresses(plan string) (addresses []string) {
	var component string
	for line := range strings.Lines(plan) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case line[0] != ' ':
			component = words[1]
		case strings.HasPrefix(line, "    ± "):
			addresses = append(addresses, component+"."+words[1])
		}
	}
	return addresses
}

// hasAddress reports whether a plan means this object by the address. That of a ConfigGroup's child is
// GROUP/KIND:NAME, where NAME ends in the object's own.
func (o kubeObject) hasAddress(address string) bool {
	resource, child, _ := strings.Cut(address, "/")
	if child != "" && (!strings.HasPrefix(child, string(o.kind)+":") || child[strings.LastIndexAny(child, ":/")+1:] != o.name) {
		return false
	}
	return slices.ContainsFunc(o.places, func(p kubePlace) bool { return p.String() == resource })
}

// components writes the spec as platc reads it.
func (s kubeSpec) components(namespace string) fields {
	components := fields{}
	for _, component := range kubeComponents {
		resources, outputs := fields{}, fields{}
		var grouped []fields
		for _, o := range s {
			for _, place := range o.places {
				if place.component != component {
					continue
				}
				manifest := o.manifest(s.nameOf(o.reads, component))
				if place.namesNamespace {
					manifest["metadata"].(fields)["namespace"] = namespace
				}
				if place.resource == "" {
					grouped = append(grouped, manifest)
					continue
				}
				delete(manifest, "apiVersion")
				delete(manifest, "kind")
				resources[place.resource] = fields{"type": o.typeToken(), "properties": manifest}
				if o.kind == kubeConfigMap {
					outputs[place.resource] = "${resources." + place.resource + ".metadata.name}"
				}
			}
		}
		if len(grouped) > 0 {
			resources[kubeGroup] = fields{"type": "kubernetes:yaml/v2:ConfigGroup", "properties": fields{"objs": grouped}}
		}
		components[component] = fields{"resources": resources, "outputs": outputs}
	}
	return components
}

// nameOf is how a component gets the name of a ConfigMap: from its resource if it has one, and else as plain text.
// It is "" if the spec has no such object.
func (s kubeSpec) nameOf(id int, reader string) string {
	o := s.byID(id)
	if o == nil {
		return ""
	}
	switch place := o.places[0]; {
	case place.resource == "":
		return o.name
	case place.component == reader:
		return "${resources." + place.resource + ".metadata.name}"
	default:
		return "${components." + place.String() + "}"
	}
}

func (o kubeObject) typeToken() string {
	if o.apiVersion() == "v1" {
		return "kubernetes:core/v1:" + string(o.kind)
	}
	return "kubernetes:" + o.apiVersion() + ":" + string(o.kind)
}

// kubeServer is a client of the API server, which sees it independently of the provider.
type kubeServer struct {
	client     *http.Client
	url, token string
}

func newKubeServer(t *testing.T, kubeconfig string) kubeServer {
	var config struct {
		Clusters []struct{ Cluster map[string]string }
		Users    []struct{ User map[string]string }
	}
	text, err := os.ReadFile(kubeconfig)
	if err == nil {
		err = yaml.Unmarshal(text, &config)
	}
	if err != nil {
		t.Fatal(err)
	}
	cluster, roots := config.Clusters[0].Cluster, x509.NewCertPool()
	authority, err := base64.StdEncoding.DecodeString(cluster["certificate-authority-data"])
	if err != nil {
		t.Fatal(err)
	}
	roots.AppendCertsFromPEM(authority)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	t.Cleanup(client.CloseIdleConnections)
	return kubeServer{client, cluster["server"], config.Users[0].User["token"]}
}

// kubeNamespace is one seed's part of the server.
type kubeNamespace struct {
	server kubeServer
	t      *testing.T
	name   string
}

// call sends body and decodes the answer into result. Either may be nil. It ends the test unless the call succeeds.
func (n kubeNamespace) call(method, target string, body fields, result any) {
	n.t.Helper()
	check := func(err error) {
		n.t.Helper()
		if err != nil {
			n.t.Fatalf("%s %s: %v", method, target, err)
		}
	}
	var payload bytes.Buffer
	if body != nil {
		check(json.NewEncoder(&payload).Encode(body))
	}
	request, err := http.NewRequestWithContext(n.t.Context(), method, n.server.url+target, &payload)
	check(err)
	request.Header.Set("Authorization", "Bearer "+n.server.token)
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := n.server.client.Do(request)
	check(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	check(err)
	if response.StatusCode >= http.StatusMultipleChoices {
		check(fmt.Errorf("%s: %s", response.Status, answer))
	}
	if result != nil {
		check(json.Unmarshal(answer, result))
	}
}

// collection is the path of all objects of o's kind, at its apiVersion.
func (n kubeNamespace) collection(o kubeObject) string {
	root := "/apis"
	if o.apiVersion() == "v1" {
		root = "/api"
	}
	return path.Join(root, o.apiVersion(), "namespaces", n.name, strings.ToLower(string(o.kind))+"s")
}

func (n kubeNamespace) path(o kubeObject) string { return path.Join(n.collection(o), o.name) }

// liveObject is the metadata of an object on the server, and for a declared one all that the server says of it.
type liveObject struct {
	Name, UID, ResourceVersion string
	Annotations                map[string]string
	DeletionTimestamp          string
	content                    fields
}

// objects lists the namespace. It reads those that the spec declares at the apiVersion that they have there.
func (n kubeNamespace) objects(declared kubeSpec) map[kubeKey]liveObject {
	n.t.Helper()
	objects := map[kubeKey]liveObject{}
	for _, kind := range kubeKinds {
		var list struct {
			Items []struct{ Metadata liveObject }
		}
		n.call(http.MethodGet, n.collection(kubeObject{kubeKey: kubeKey{kind: kind}}), nil, &list)
		for _, item := range list.Items {
			key, live := kubeKey{kind, item.Metadata.Name}, item.Metadata
			if o := declared.byKey(key); o != nil {
				n.call(http.MethodGet, n.path(*o), nil, &live.content)
			}
			objects[key] = live
		}
	}
	// An object that is being deleted is as good as gone, and the cluster makes the default account by itself.
	maps.DeleteFunc(objects, func(key kubeKey, live liveObject) bool {
		return live.DeletionTimestamp != "" || key == kubeKey{kubeAccount, "default"}
	})
	return objects
}
