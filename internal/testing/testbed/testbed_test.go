package testbed

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
)

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := command(t.TempDir(), Program(t, program), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
	return strings.TrimSpace(string(out))
}

func get(t *testing.T, url string) (status int, body string) {
	t.Helper()
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}

func TestAWSAnswersAndStops(t *testing.T) {
	t.Parallel()
	Program(t, "moto_server")
	var endpoint string
	must(t, Run(func(inner T) {
		endpoint, _ = AWS(inner)
		if _, body := get(t, endpoint+"/"); !strings.Contains(body, "ListAllMyBucketsResult") {
			t.Errorf("listing buckets gave %s", body)
		}
	}))
	if conn, err := net.Dial("tcp", strings.TrimPrefix(endpoint, "http://")); err == nil {
		conn.Close()
		t.Error("moto still listens after cleanup")
	}
}

func TestS3WantsCredentials(t *testing.T) {
	t.Parallel()
	backend, _ := S3(t)
	parsed, err := url.Parse(backend)
	must(t, err)
	if status, _ := get(t, parsed.Query().Get("endpoint")+"/"+parsed.Host); status != http.StatusForbidden {
		t.Errorf("an unsigned request got %d", status)
	}
}

func TestPostgresRunsQueries(t *testing.T) {
	t.Parallel()
	if got := output(t, "psql", "-Atc", "select 6*7", Postgres(t)); got != "42" {
		t.Errorf("got %q", got)
	}
}

func TestKubernetesFinishesDeletingANamespace(t *testing.T) {
	t.Parallel()
	config := "--kubeconfig=" + Kubernetes(t)
	output(t, "kubectl", config, "create", "namespace", "brief")
	output(t, "kubectl", config, "delete", "namespace", "brief", "--timeout=3m")
	if got := output(t, "kubectl", config, "get", "namespaces", "-o", "name"); strings.Contains(got, "brief") {
		t.Errorf("namespaces: %s", got)
	}
}

func TestAServerThatExitsShowsItsLog(t *testing.T) {
	err := Run(func(inner T) {
		serve(inner, command(dataDir(inner), os.Args[0], "-no-such-flag"), os.Kill, answers(http.DefaultClient, "http://127.0.0.1:"+freePort(inner), nil))
	})
	if err == nil || !strings.Contains(err.Error(), "exited before it was ready") || !strings.Contains(err.Error(), "no-such-flag") {
		t.Errorf("got %v", err)
	}
}

type verdict struct {
	T
	got string
}

func (v *verdict) Skipf(format string, args ...any)  { v.got = "skip: " + fmt.Sprintf(format, args...) }
func (v *verdict) Fatalf(format string, args ...any) { v.got = "fail: " + fmt.Sprintf(format, args...) }

func TestAMissingProgramSkipsUnlessRequired(t *testing.T) {
	for _, c := range []struct{ ci, required, want string }{{"", "", "skip"}, {"true", "", "fail"}, {"", "1", "fail"}} {
		t.Setenv("CI", c.ci)
		t.Setenv("PLATC_TESTBED_REQUIRED", c.required)
		v := &verdict{T: t}
		Program(v, "absent")
		if want := c.want + ": absent is not installed: run testbed/install"; v.got != want {
			t.Errorf("%+v: got %q", c, v.got)
		}
	}
}
