//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/platc/platc/internal/testing/testbed"
)

func TestStockPulumiExportsAndDestroys(t *testing.T) {
	t.Parallel()
	pulumi := testbed.Program(t, "pulumi")
	for _, kind := range []string{"files", "s3", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, startStore(t, kind), "u")
			m.apply(firstOrder)
			m.apply(secondOrder)
			s, plugins := m.checkout(secondOrder), t.TempDir()
			text, _ := s.exits(0, "output", m.stack, "--format", "json", "--show-secrets")
			var outputs struct{ VM struct{ Password string } }
			m.must(json.Unmarshal([]byte(text), &outputs))

			// These are the steps that docs/state.md gives.
			platc, err := exec.LookPath("platc")
			m.must(err)
			m.must(os.Symlink(platc, filepath.Join(plugins, "pulumi-resource-platc")))
			stock := func(args ...string) string {
				t.Helper()
				var stderr bytes.Buffer
				cmd := exec.CommandContext(t.Context(), pulumi, append(args, "--stack", "organization/"+m.stack, "--non-interactive")...)
				cmd.Dir, cmd.Stderr = s.dir, &stderr
				cmd.Env = append(slices.Clone(s.env), "PULUMI_BACKEND_URL="+m.store.url, "PATH="+plugins+string(os.PathListSeparator)+os.Getenv("PATH"))
				stdout, err := cmd.Output()
				if err != nil {
					t.Fatalf("pulumi %q: %v\n%s%s", args, err, stdout, &stderr)
				}
				return string(stdout)
			}
			export := stock("stack", "export")
			if m.expectText(export, m.objects()...); strings.Contains(export, outputs.VM.Password) {
				t.Errorf("the password %q is not encrypted", outputs.VM.Password)
			}
			m.expectText(stock("stack", "export", "--show-secrets"), outputs.VM.Password)
			if history := stock("stack", "history", "--json"); strings.Count(history, `"succeeded"`) <= 2 || strings.Contains(history, `"failed"`) {
				t.Errorf("want a success for each run of the engine:\n%s", history)
			}

			m.clearLog()
			stock("destroy", "--yes", "--skip-preview")
			m.expectNothingLeft()
			m.expectLogged("end stopped power", "begin delete port", "end delete port", "begin delete network")
			m.converge(s, secondOrder)
		})
	}
}

func TestInstalledPulumiRunsPhases(t *testing.T) {
	t.Parallel()
	installed := "PLATC_PULUMI=" + testbed.Program(t, "pulumi")
	m := newMachine(t, startStore(t, "files"), "u")
	checkout := func(order machineOrder) *sandbox {
		s := m.checkout(order)
		s.env = append(s.env, installed)
		m.clearLog()
		return s
	}
	checkout(firstOrder).exits(0, "apply", m.stack, "--yes")
	checkout(secondOrder).exits(0, "apply", m.stack, "--yes")
	m.expectLogged("end stopped power", "begin detach disks[data]", "end detach disks[data]", "begin create disks[logs]", "begin boot boot-order", "begin running power")
	m.expectLogged("end delete port", "begin delete network", "end create network", "begin create port")
	m.expectLogged("end create image", "begin delete image")
	history, _ := m.checkout(secondOrder).exits(0, "pulumi", m.stack, "--", "stack", "history", "--json")
	m.expectText(history, `"failed"`) // a phase that halted

	// The engine inside platc finds nothing left to do in what the CLI wrote.
	m.clearLog()
	if m.converge(m.checkout(secondOrder), secondOrder); len(m.log()) > 0 {
		t.Errorf("the CLI left these undone: %q", m.log())
	}
	checkout(secondOrder).exits(0, "destroy", m.stack, "--yes")
	m.expectNothingLeft()
}

// fakeVault gives the environment for a Vault whose transit engine only puts a prefix on what it is to encrypt.
// It lets the token "reader" only decrypt.
func fakeVault(t *testing.T) []string {
	const prefix = "vault:v1:"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Plaintext, Ciphertext string }
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			t.Error(err)
		}
		if r.Header.Get("X-Vault-Token") == "reader" && asked.Plaintext != "" {
			http.Error(w, `{"errors": ["permission denied"]}`, http.StatusForbidden)
			return
		}
		answer := map[string]string{"ciphertext": prefix + asked.Plaintext, "plaintext": strings.TrimPrefix(asked.Ciphertext, prefix)}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": answer})
	}))
	t.Cleanup(server.Close)
	return []string{"VAULT_SERVER_URL=" + server.URL, "VAULT_SERVER_TOKEN=none"}
}

// These are the steps that docs/state.md gives for a switch of providers, and for a move.
func TestAStackSwitchesToAKeyServiceAndMoves(t *testing.T) {
	t.Parallel()
	const key = "hashivault://platc"
	m := newMachine(t, startStore(t, "files"), "u")
	m.store.env = fakeVault(t)
	m.apply(firstOrder)
	s := m.checkout(firstOrder)
	before, _ := s.exits(0, "output", m.stack, "--show-secrets")
	s.exits(0, "pulumi", m.stack, "--", "stack", "change-secrets-provider", key)
	s.exits(3, "plan")

	s.env = slices.DeleteFunc(s.env, func(variable string) bool { return strings.HasPrefix(variable, "PULUMI_CONFIG_PASSPHRASE") })
	const platform = "name: machines\nstages: [dev]\nsecretsProvider: " + key + "\nstate: "
	s.write("platform.yaml", platform+m.store.url)
	s.exits(0, "pulumi", m.stack, "--", "stack", "export", "--file", "dev.json")
	s.write("platform.yaml", platform+"file://moved")
	s.exits(0, "pulumi", m.stack, "--", "stack", "init", "dev", "--no-select", "--secrets-provider", key)
	s.exits(0, "pulumi", m.stack, "--", "stack", "import", "--file", "dev.json")
	s.exits(0, "plan", "--exit-code")
	if after, _ := s.exits(0, "output", m.stack, "--show-secrets"); after != before {
		t.Errorf("the outputs were\n%s\nand are\n%s", before, after)
	}
	s.exits(0, "destroy", m.stack, "--yes")
	m.expectNothingLeft()

	// A stack that starts with such a key has none at its first plan, whose digest the apply must find again.
	s.write("platform.yaml", platform+"file://new")
	s.exits(0, "plan", "--out", "plan.json")
	s.exits(0, "apply", m.stack, "--plan", "plan.json")
	m.converge(s, firstOrder)
}
