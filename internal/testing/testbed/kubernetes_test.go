package testbed

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// The manifests below are formats, whose one argument is a port on 127.0.0.1. The API server reaches a URL and
// a Service by different routes, so both are tried. It follows an ExternalName to the host that it names.
const (
	loopbackService = `
apiVersion: v1
kind: Service
metadata: {name: listener, namespace: default}
spec: {type: ExternalName, externalName: 127.0.0.1, ports: [{port: %[1]d}]}
`
	byURL     = `{url: "https://127.0.0.1:%[1]d/"}`
	byService = `{service: {namespace: default, name: listener, port: %[1]d}}`

	admissionWebhook = `---
apiVersion: admissionregistration.k8s.io/v1
kind: KINDWebhookConfiguration
metadata: {name: NAME}
webhooks:
  - name: NAME.testbed.invalid
    clientConfig: CLIENT
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: ["*"]}]
    objectSelector: {matchLabels: {webhook: NAME}}
    failurePolicy: Fail
    sideEffects: None
    admissionReviewVersions: [v1]
`
	admitted = `---
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME, namespace: brief, labels: {webhook: NAME}}
`
	convertedKind = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.NAME.testbed.invalid}
spec:
  group: NAME.testbed.invalid
  scope: Cluster
  names: {kind: Thing, plural: things}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
    - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: CLIENT}
`
	aggregatedAPI = `
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.aggregated.testbed.invalid}
spec:
  group: aggregated.testbed.invalid
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {namespace: default, name: listener, port: %[1]d}
`
)

func TestKubernetesCallsNoEndpointThatAnObjectNames(t *testing.T) {
	t.Parallel()
	kubectl := kubectlFor(t, Kubernetes(t))
	port, connections := countConnections(t)
	expectNoCall := func(what string) {
		t.Helper()
		if n := connections.Swap(0); n > 0 {
			t.Errorf("%s: the API server connected %d times", what, n)
		}
	}
	file := func(manifest string) string {
		path := filepath.Join(t.TempDir(), "manifest.yaml")
		must(t, os.WriteFile(path, []byte(manifest), 0o600))
		return "--filename=" + path
	}
	succeed := func(args ...string) string {
		t.Helper()
		out, err := kubectl(args...)
		if err != nil {
			t.Errorf("kubectl %s: %v\n%s", args[0], err, out)
		}
		return out
	}
	routes := []struct{ name, client string }{{"url", byURL}, {"service", byService}}
	succeed("create", "namespace", "brief")
	succeed("create", file(fmt.Sprintf(loopbackService, port)))

	// The server takes a moment to learn of a webhook, so these come first and are tried after the CRDs.
	var webhooks, configMaps string
	for _, route := range routes {
		for _, kind := range []string{"Mutating", "Validating"} {
			fill := strings.NewReplacer("KIND", kind, "NAME", strings.ToLower(kind)+"-"+route.name, "CLIENT", route.client)
			webhooks += fmt.Sprintf(fill.Replace(admissionWebhook), port)
			configMaps += fill.Replace(admitted)
		}
	}
	succeed("create", file(webhooks))

	for _, route := range routes {
		group, fill := route.name+".testbed.invalid", strings.NewReplacer("NAME", route.name, "CLIENT", route.client)
		kind := file(fmt.Sprintf(fill.Replace(convertedKind), port))
		succeed("create", kind)
		succeed("wait", kind, "--for=condition=Established", "--timeout=3m")
		thing := func(version string) string {
			return file(`{"apiVersion": "` + group + "/" + version + `", "kind": "Thing", "metadata": {"name": "` + version + `"}}`)
		}
		// Only v1 is stored, so a v2 has to be converted.
		succeed("create", "--raw=/apis/"+group+"/v1/things", thing("v1"))
		if out, err := kubectl("create", "--raw=/apis/"+group+"/v2/things", thing("v2")); err == nil || !strings.Contains(out, "conversion webhook") {
			t.Errorf("a conversion by %s did not fail at its webhook: %s", route.name, out)
		}
		succeed("delete", "--raw=/apis/"+group+"/v1/things/v1")
		expectNoCall("a conversion webhook by " + route.name)
	}

	succeed("create", file(configMaps))
	expectNoCall("admission webhooks")

	// The server probes an APIService by itself, and then records how that went.
	aggregated := file(fmt.Sprintf(aggregatedAPI, port))
	succeed("create", aggregated)
	succeed("wait", aggregated, `--for=jsonpath={.status.conditions[0].reason}=FailedDiscoveryCheck`, "--timeout=3m")
	if out, err := kubectl("get", "--raw=/apis/aggregated.testbed.invalid/v1"); err == nil {
		t.Errorf("the aggregated API answered: %s", out)
	}
	if out := succeed("api-resources", "--api-group=url.testbed.invalid"); !strings.Contains(out, "things") {
		t.Errorf("discovery lacks a custom resource: %s", out)
	}
	// As in any cluster, no namespace finishes deleting while an APIService is unavailable.
	succeed("delete", aggregated)
	expectNoCall("an APIService")

	succeed("delete", "namespace", "brief", "--timeout=3m")
	expectNoCall("deleting a namespace")
}

// kubectlFor gives a function that runs kubectl, and returns all that it printed.
func kubectlFor(t *testing.T, kubeconfig string) func(args ...string) (string, error) {
	program, home := Program(t, "kubectl"), t.TempDir()
	return func(args ...string) (string, error) {
		out, err := command(home, program, append(args, "--kubeconfig="+kubeconfig)...).CombinedOutput()
		return string(out), err
	}
}

// countConnections listens on loopback and hangs up on every caller. It counts first, so whoever has seen a call
// fail also sees it counted.
func countConnections(t *testing.T) (port int, connections *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	connections = new(atomic.Int64)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			connections.Add(1)
			_ = conn.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, connections
}
