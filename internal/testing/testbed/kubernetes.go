package testbed

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
)

const kubeconfigFormat = `apiVersion: v1
kind: Config
current-context: testbed
contexts: [{name: testbed, context: {cluster: testbed, user: admin}}]
clusters: [{name: testbed, cluster: {server: %q, certificate-authority-data: %q}}]
users: [{name: admin, user: {token: %q}}]
`

// noEgress sends the API server's own calls to a proxy that does not exist, so
// they fail before any name is looked up. "cluster" covers webhooks and
// aggregated APIs behind a Service, and "controlplane" webhooks with a URL.
// etcd is a third kind of traffic, and stays direct.
const noEgress = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: no-egress.sock}}}
  - name: controlplane
    connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: no-egress.sock}}}
`

// Kubernetes starts etcd, an API server and a controller manager, and returns
// the path of an administrator's kubeconfig. There is no node, so no Pod runs.
//
// A chart may register webhooks and aggregated APIs at any address. The server
// stores them and calls none: admission webhooks are skipped, a conversion by
// webhook fails, and an APIService stays unavailable.
func Kubernetes(t T) (kubeconfig string) {
	t.Helper()
	apiServer, controllers := Program(t, "kube-apiserver"), Program(t, "kube-controller-manager")
	store, dir, port, token := etcd(t), dataDir(t), freePort(t), rand.Text()
	server := "https://127.0.0.1:" + port
	certificate := filepath.Join(dir, "certs", "apiserver.crt")
	get := func(path string) probe { return answersAdmin(server+path, certificate, token) }

	must(t, os.WriteFile(filepath.Join(dir, "tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "sa.key"), signingKey(t), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "egress.yaml"), []byte(noEgress), 0o600))
	serve(t, command(dir, apiServer, "--etcd-servers="+store,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--cert-dir=certs", "--token-auth-file=tokens.csv", "--service-account-issuer="+server,
		"--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key",
		"--egress-selector-config-file=egress.yaml",
		// An admission webhook that cannot be reached would refuse what it is asked about.
		"--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
	), os.Kill, get("/readyz"))

	authority, err := os.ReadFile(certificate)
	must(t, err)
	kubeconfig = filepath.Join(dir, "kubeconfig")
	config := fmt.Appendf(nil, kubeconfigFormat, server, base64.StdEncoding.EncodeToString(authority), token)
	must(t, os.WriteFile(kubeconfig, config, 0o600))

	// Without these controllers a deleted Namespace never goes. The default
	// service account is the first thing that they make.
	serve(t, command(dir, controllers, "--kubeconfig="+kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--controllers=namespace,garbagecollector,serviceaccount",
	), os.Kill, get("/api/v1/namespaces/default/serviceaccounts/default"))
	return kubeconfig
}

func etcd(t T) (url string) {
	t.Helper()
	program := Program(t, "etcd")
	url, peer := "http://127.0.0.1:"+freePort(t), "http://127.0.0.1:"+freePort(t)
	serve(t, command(dataDir(t), program, "--data-dir=data", "--unsafe-no-fsync",
		"--listen-client-urls="+url, "--advertise-client-urls="+url,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer,
	), os.Kill, answers(http.DefaultClient, url+"/health", nil))
	return url
}

func signingKey(t T) []byte {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	must(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})
}

// answersAdmin reads the certificate on each try, because the API server writes
// it while starting.
func answersAdmin(url, certificate, token string) probe {
	return func(ctx context.Context) error {
		authority, err := os.ReadFile(certificate)
		if err != nil {
			return err
		}
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(authority)
		client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
		return answers(client, url, http.Header{"Authorization": {"Bearer " + token}})(ctx)
	}
}
