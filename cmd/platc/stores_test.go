//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/platc/platc/internal/testing/testbed"
)

// faultyStore starts a bucket behind a relay.
func faultyStore(t *testing.T, kind string) (stateStore, *testbed.Relay) {
	direct := startStore(t, kind)
	relay := testbed.NewRelay(t, direct.url, direct.env)
	return stateStore{relay.URL, relay.Env}, relay
}

func denied(w http.ResponseWriter, _ *http.Request) bool {
	return testbed.Refuse(w, http.StatusForbidden, "AccessDenied")
}

func TestALockThatCannotBeReadIsHeld(t *testing.T) {
	t.Parallel()
	store, relay := faultyStore(t, "gcs")
	m := newMachine(t, store, "u")
	holder, release := m.startHeld(m.checkout(firstOrder), "create port")
	relay.Fail(func(w http.ResponseWriter, r *http.Request) bool {
		return strings.Contains(r.URL.Path, "/locks/") && denied(w, r)
	})
	s := m.checkout(firstOrder)
	_, refusal := s.exits(4, "apply", m.stack, "--yes")
	m.expectText(refusal, "a run whose lock cannot be read")
	if said, complaint := s.exits(1, "recover", m.stack, "--unlock"); said != "" || !strings.Contains(complaint, "403") {
		t.Errorf("recover --unlock said:\n%s%s", said, complaint)
	}
	relay.Fail(nil)
	if release(); holder.code() != 0 {
		t.Error(&holder.output)
	}
}

// cutOffCreate gives a checkout whose create of the port has ended while the store was failing.
func cutOffCreate(t *testing.T, kind string, fault testbed.Fault, end func(*machine, *sandbox, *backgroundApply)) (*machine, *sandbox) {
	store, relay := faultyStore(t, kind)
	m := newMachine(t, store, "u")
	s := m.checkout(firstOrder)
	b, release := m.startHeld(s, "create port")
	// The disks are made meanwhile. One that an interrupt cut off would rightly be in doubt.
	b.until(func() bool { return slices.Contains(m.log(), "end create disks[scratch]") })
	relay.Fail(fault)
	release()
	end(m, s, b)
	relay.Fail(nil)
	return m, s
}

func rescueFiles(s *sandbox) []string {
	files, _ := filepath.Glob(filepath.Join(s.dir, ".platc", "rescue", "u", "dev", "*.json"))
	return files
}

func failsWithARescue(m *machine, s *sandbox, b *backgroundApply) {
	if b.code() != 1 || len(rescueFiles(s)) != 1 {
		m.t.Fatalf("exit code %d, and the files %q:\n%s", b.code(), rescueFiles(s), &b.output)
	}
	m.expectText(b.output.String(), rescueFiles(s)[0], "platc recover u/dev", "vm.port was created")
}

func TestAResultOutlivesItsStore(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*testing.T){
		"credentials expire": testExpiry, "another checkout has written": testFoldedRescue, "another checkout has retried": testOvertakenRescue,
		"the store falls silent": testSilentStore, "a real provider": testRescuedRole, "another object has its id": testRescuedNamesake,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func testExpiry(t *testing.T) {
	m, s := cutOffCreate(t, "azure", denied, failsWithARescue)
	file := rescueFiles(s)[0]
	kept := string(m.read(file))
	status, _ := s.exits(0, "status")
	m.expectText(status, "needs recover", file)
	s.exits(0, "plan")
	_, refusal := s.exits(4, "apply", m.stack, "--yes")
	m.expectText(refusal, "run `platc recover u/dev`, which takes them in")
	said, _ := s.exits(0, "recover", m.stack)
	m.expectText(said, "Took in "+file)
	history, _ := s.exits(0, "history", m.stack, "--component", "vm")
	m.expectText(history, "recover rescue")
	m.converge(s, firstOrder)

	text, _ := s.exits(0, "output", m.stack, "--format", "json", "--show-secrets")
	var outputs struct{ VM struct{ Password string } }
	m.must(json.Unmarshal([]byte(text), &outputs))
	if m.expectText(kept, "ciphertext"); strings.Contains(kept, outputs.VM.Password) {
		t.Errorf("the password %q is not encrypted", outputs.VM.Password)
	}
}

func testFoldedRescue(t *testing.T) {
	m, s := cutOffCreate(t, "gcs", denied, failsWithARescue)
	m.checkout(firstOrder).exits(0, "pulumi", m.stack, "--", "stack", "export")
	s.exits(0, "recover", m.stack)
	m.converge(s, firstOrder)
}

func testOvertakenRescue(t *testing.T) {
	m, s := cutOffCreate(t, "gcs", denied, failsWithARescue)
	other := m.checkout(firstOrder)
	other.exits(0, "recover", m.stack, "--retry", "vm.port")
	_, complaint := s.exits(1, "recover", m.stack)
	if m.expectText(complaint, "has changed since", "vm.port was created"); len(rescueFiles(s)) != 1 {
		t.Error("the file is gone")
	}
}

func testSilentStore(t *testing.T) {
	silent := func(_ http.ResponseWriter, r *http.Request) bool {
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has gone.
		<-r.Context().Done()
		return true
	}
	m, s := cutOffCreate(t, "gcs", silent, func(m *machine, s *sandbox, b *backgroundApply) {
		b.until(func() bool {
			return slices.ContainsFunc(rescueFiles(s), func(file string) bool {
				content, _ := os.ReadFile(file)
				return bytes.Contains(content, []byte(`"stdout":"port.`))
			})
		})
		b.until(func() bool {
			_ = b.Process.Signal(os.Interrupt) // It may have ended just now.
			time.Sleep(200 * time.Millisecond)
			return false
		})
		if b.code() != 130 {
			t.Fatalf("exit code %d:\n%s", b.code(), &b.output)
		}
	})
	s.exits(0, "recover", m.stack)
	m.converge(s, firstOrder)
}

// The credentials expire with the write that holds the role's id. PostgreSQL is the judge.
func testRescuedRole(t *testing.T) {
	testbed.Program(t, "pulumi-resource-terraform-provider")
	testbed.Program(t, "terraform-provider-postgresql")
	store, relay := faultyStore(t, "gcs")
	m, s, database := newMachine(t, store, "u"), newSandbox(t), testbed.Postgres(t)
	server, err := url.Parse(database)
	m.must(err)
	s.env = slices.Concat(s.env, store.env, []string{"PULUMI_CONFIG_PASSPHRASE=x", "PATH=" + testbed.BinDir(t) + ":" + os.Getenv("PATH")})
	s.write("platform.yaml", fmt.Sprintf(`stages: [dev]
state: %s
secretsProvider: passphrase
providers:
  postgresql:
    terraform: terraform-provider-postgresql
    config: {host: 127.0.0.1, port: %s, sslmode: disable, username: postgres}
components: {db: {resources: {role: {type: postgresql:Role, properties: {password: hunter2-hunter2}}}}}
users: {u: {components: [db]}}
`, store.url, server.Port()))
	roles := func() string {
		out, err := exec.CommandContext(t.Context(), testbed.Program(t, "psql"), database, "-Atc", "select rolname from pg_roles where rolname like 'db-%'").Output()
		m.must(err)
		return strings.TrimSpace(string(out))
	}
	var expired atomic.Bool
	relay.Fail(func(w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(`"id":"db-role`)) {
			expired.Store(true)
		}
		return expired.Load() && denied(w, r)
	})
	_, complaint := s.exits(1, "apply", m.stack, "--yes")
	role := roles()
	m.expectText(complaint, "db.role was created, with the id "+role+"\n")
	if strings.Contains(complaint+string(m.read(rescueFiles(s)[0])), "hunter2") {
		t.Error("the password shows")
	}
	relay.Fail(nil)
	s.exits(0, "recover", m.stack)
	if s.exits(0, "apply", m.stack, "--yes", "--verify"); roles() != role {
		t.Errorf("%q has become %q", role, roles())
	}
	if s.exits(0, "destroy", m.stack, "--yes"); roles() != "" {
		t.Errorf("%q is left", roles())
	}
}

// Every random password has the id "none".
func testRescuedNamesake(t *testing.T) {
	testbed.Program(t, "pulumi-resource-terraform-provider")
	testbed.Program(t, "terraform-provider-random")
	store, relay := faultyStore(t, "gcs")
	m, s := newMachine(t, store, "u"), newSandbox(t)
	s.env = slices.Concat(s.env, store.env, []string{"PULUMI_CONFIG_PASSPHRASE=x", "PATH=" + testbed.BinDir(t) + ":" + os.Getenv("PATH")})
	s.write("platform.yaml", `stages: [dev]
state: `+store.url+`
secretsProvider: passphrase
providers: {random: {terraform: terraform-provider-random}}
components:
  db:
    resources:
      first: {type: random:Password, properties: {length: 20}}
      second: {type: random:Password, properties: {length: 20, keepers: {after: "${resources.first.id}"}}}
users: {u: {components: [db]}}
`)
	var begun atomic.Bool
	relay.Fail(func(w http.ResponseWriter, r *http.Request) bool {
		if begun.Load() {
			return denied(w, r)
		}
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(`"creating"`)) && bytes.Contains(body, []byte(`"after"`)) {
			begun.Store(true)
		}
		return false
	})
	_, complaint := s.exits(1, "apply", m.stack, "--yes")
	m.expectText(complaint, "db.second was created")
	relay.Fail(nil)
	s.exits(0, "pulumi", m.stack, "--", "stack", "export") // It takes the journal in.
	said, _ := s.exits(0, "recover", m.stack)
	m.expectText(said, "nothing to recover")
	plan, _ := s.exits(0, "plan")
	if strings.Contains(plan, "second") {
		t.Errorf("the plan is:\n%s", plan)
	}
}

func TestAPlanWithAKeyServiceWritesNothing(t *testing.T) {
	t.Parallel()
	store, relay := faultyStore(t, "gcs")
	m, s := newMachine(t, store, "u"), newSandbox(t)
	s.env = slices.Concat(s.env, store.env, fakeVault(t))
	s.write("platform.yaml", `stages: [dev, qa, prod]
state: `+store.url+`
secretsProvider: hashivault://platc
components:
  app:
    params:
      token: {type: string, secret: true, default: "${env('TOKEN')}"}
      size: {type: string, default: "${env('SIZE')}"}
    resources:
      server: {type: platc:Command, properties: {create: "true", environment: {TOKEN: "${params.token}", SIZE: "${params.size}"}}}
users:
  u: {components: [app]}
`)
	with := func(env ...string) *sandbox {
		return &sandbox{t: t, dir: s.dir, env: slices.Concat(s.env, []string{"TOKEN=hunter2", "SIZE=small"}, env)}
	}
	readOnly := func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet {
			return false
		}
		t.Errorf("a write: %s %s", r.Method, r.URL)
		return denied(w, r)
	}
	digest := func(s *sandbox) string {
		var p struct{ Digest string }
		text, _ := s.exits(0, "plan", "u/qa", "--format", "json")
		m.must(json.Unmarshal([]byte(text), &p))
		return p.Digest
	}

	relay.Fail(readOnly)
	shown, _ := with().exits(0, "plan", "u/dev", "u/prod", "--out", "plan.json")
	m.expectText(shown, "the digest does not cover its secrets", "a saved plan does")
	shown, _ = with("VAULT_SERVER_TOKEN=reader").exits(0, "plan", "u/qa", "--out", "keyless.json")
	m.expectText(shown, "only --approve can apply it", "permission denied")
	bare := digest(with())
	if digest(with("TOKEN=other", "VAULT_SERVER_TOKEN=reader")) != bare || digest(with("SIZE=large")) == bare {
		t.Error("the digest rests on the secret or the key, or not on the size")
	}
	if strings.Contains(string(m.read(filepath.Join(s.dir, "plan.json"))), "hunter2") {
		t.Error("the saved plan holds the secret")
	}

	relay.Fail(nil)
	_, refusal := with("TOKEN=other").exits(4, "apply", "--plan", "plan.json")
	m.expectText(refusal, "u/dev: the plan has changed", "u/prod: the plan has changed", "differs: param app.token")
	with().exits(0, "apply", "--plan", "plan.json")
	_, refusal = with().exits(4, "apply", "--plan", "keyless.json")
	m.expectText(refusal, "the saved plan has no key")
	with("VAULT_SERVER_TOKEN=reader").exits(1, "apply", "u/qa", "--approve", bare)
	with().exits(0, "apply", "u/qa", "--approve", bare)

	// What the first apply has recorded is under the key that the stack got, and the digest now covers secrets.
	relay.Fail(readOnly)
	shown, _ = with("SIZE=large").exits(0, "plan")
	if m.expectText(shown, "param size changed"); strings.Contains(shown, "token") || strings.Contains(shown, "no key yet") {
		t.Errorf("the plan is:\n%s", shown)
	}
	if digest(with()) == digest(with("TOKEN=other")) {
		t.Error("the digest still leaves the secret out")
	}
}
