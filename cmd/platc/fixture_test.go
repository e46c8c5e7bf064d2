//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var updateFixtures = flag.Bool("update-fixtures", false, "write testdata/fixtures/format-1 anew; never after the first release")

const pinned = "testdata/fixtures/format-1"

// pinnedCrashes are the operations in which the apply of secondOrder was killed.
var pinnedCrashes = map[string]string{"deleting": "detach disks[scratch]", "creating": "create port"}

// pin stores the machine's state and objects. Locks and copies would only add bulk and a host name.
func (m *machine) pin(name string) {
	state, to := filepath.Join(strings.TrimPrefix(m.store.url, "file://"), ".pulumi"), filepath.Join(pinned, name)
	for _, path := range []string{"locks", "history", "backups", "stacks/u/dev.json.bak"} {
		m.must(os.RemoveAll(filepath.Join(state, path)))
	}
	m.must(os.RemoveAll(to))
	m.must(os.CopyFS(filepath.Join(to, "state"), os.DirFS(state)))
	m.must(os.CopyFS(filepath.Join(to, "site"), os.DirFS(m.site)))
	m.must(os.Remove(filepath.Join(to, "site", "log")))
}

// openPinned gives a machine on a copy of the fixture, and the folder of its state.
func openPinned(t *testing.T, name string) (*machine, string) {
	root := t.TempDir()
	m, state := newMachine(t, stateStore{url: "file://" + root}, "u"), filepath.Join(root, ".pulumi")
	m.must(os.CopyFS(state, os.DirFS(filepath.Join(pinned, name, "state"))))
	m.must(os.CopyFS(m.site, os.DirFS(filepath.Join(pinned, name, "site"))))
	return m, state
}

// expectPinned compares text with a file of the fixtures.
func expectPinned(t *testing.T, name, text string) {
	t.Helper()
	path := filepath.Join(pinned, name)
	if *updateFixtures {
		if err := writeFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || string(want) != text {
		t.Fatalf("%s (%v) has\n%s\nbut platc gives\n%s", path, err, want, text)
	}
}

func writeFixtures(t *testing.T) {
	m := newMachine(t, startStore(t, "files"), "u")
	m.apply(firstOrder)
	saved, err := filepath.Abs(filepath.Join(pinned, "plan.json"))
	m.must(err)
	m.must(os.MkdirAll(pinned, 0o755))
	m.checkout(secondOrder).exits(0, "plan", "--out", saved)
	m.pin("settled")
	for name, operation := range pinnedCrashes {
		m, _ := openPinned(t, "settled")
		b, release := m.startHeld(m.checkout(secondOrder), operation)
		b.kill()
		release()
		m.pin(name)
	}
	// The controller is replaced twice, and each time platc dies before the old one is deleted.
	m = newMachine(t, startStore(t, "files"), "u")
	s := controllers(m)
	for _, version := range []string{"one", "two", "three"} {
		s.write("users/u.yaml", "components: [app: {version: "+version+"}]\n")
		if err := s.command("apply", m.stack, "--yes").Run(); (err == nil) != (version == "one") {
			t.Fatalf("the apply of %s: %v", version, err)
		}
	}
	m.pin("waits")
}

// controllers is a checkout whose beforeDelete has a condition that is known only once the apply runs.
func controllers(m *machine) *sandbox {
	s := m.checkout(firstOrder)
	m.must(os.RemoveAll(filepath.Join(s.dir, "components")))
	s.write("users/u.yaml", "components: []\n")
	s.write("components/app.yaml", `params: {version: {type: string}}
resources:
  version: {type: platc:Command, properties: {create: [echo, "${params.version}"]}}
  controller:
    type: platc:Command
    deleteBeforeReplace: false
    properties:
      create: touch "$SITE/objects/controller.$V"; echo $V
      delete: rm "$SITE/objects/controller.$V" && echo delete $V >>"$SITE/log"
      environment: {V: "${resources.version.stdout}"}
    wait:
      beforeDelete: {until: 'echo wait $V >>"$SITE/log"', environment: {V: "${resources.version.stdout}"}}
  crash:
    type: platc:Command
    properties: {create: "true", update: kill -9 $PPID; sleep 60, environment: {V: "${resources.controller.stdout}"}}
`)
	return s
}

// TestFixtures opens what the first release stored. If it fails after that release, mend platc and not the fixtures.
func TestFixtures(t *testing.T) {
	t.Parallel()
	if *updateFixtures {
		writeFixtures(t)
	}
	for name, test := range map[string]func(*testing.T){
		"state": testPinnedState, "rules": testPinnedRules, "plan": testPinnedPlan, "names": testPinnedNames,
		"journal of deletes": testPinnedDeletes, "journal of creates": testPinnedCreates, "damage": testDamagedJournal,
		"former waits": testPinnedWaits, "rescue file": testPinnedRescue,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func testPinnedState(t *testing.T) {
	m, _ := openPinned(t, "settled")
	s := m.checkout(firstOrder)
	s.exits(0, "plan", "--exit-code")
	outputs, _ := s.exits(0, "output", m.stack, "--format", "json", "--show-secrets")
	expectPinned(t, "outputs.json", outputs)
	// That release recorded no params. An apply with nothing to change adds them.
	listed, _ := s.exits(0, "inventory")
	m.expectText(listed, "(not recorded yet)")
	s.exits(0, "apply", m.stack, "--yes")
	if listed, _ = s.exits(0, "inventory"); !strings.Contains(listed, "disks=[") || len(m.log()) > 0 {
		t.Errorf("after an apply that ran %q, the inventory is\n%s", m.log(), listed)
	}
	m.converge(m.checkout(secondOrder), secondOrder)
}

// The checkpoint has the wait of a former controller, and the journal a note with that of the newest.
func testPinnedWaits(t *testing.T) {
	m, _ := openPinned(t, "waits")
	controllers(m).exits(0, "destroy", m.stack, "--yes")
	log := m.log()
	for _, version := range []string{"one", "two", "three"} {
		if waited := slices.Index(log, "wait "+version); waited < 0 || slices.Index(log, "delete "+version) < waited {
			t.Errorf("controller %s was not deleted after its own wait: %q", version, log)
		}
	}
}

// The wait is known only from the state.
func testPinnedRules(t *testing.T) {
	m, _ := openPinned(t, "settled")
	s := m.checkout(firstOrder)
	m.must(os.RemoveAll(filepath.Join(s.dir, "components")))
	s.write("users/u.yaml", "components: []\n")
	plan, _ := s.exits(0, "apply", m.stack, "--yes")
	m.expectText(plan, "beforeDelete", "10ms")
	m.expectNothingLeft()
}

func testPinnedPlan(t *testing.T) {
	m, _ := openPinned(t, "settled")
	s := m.checkout(secondOrder)
	s.write("plan.json", string(m.read(filepath.Join(pinned, "plan.json"))))
	for _, format := range []string{"text", "markdown", "html", "json"} {
		shown, _ := s.exits(0, "show", "plan.json", "--format", format)
		m.expectText(shown, "u/dev", "scratch", "power")
	}
}

// The state is lined up for a phase of deletes, the VM is held stopped, and one of two disks is known to be gone.
func testPinnedDeletes(t *testing.T) {
	m, state := openPinned(t, "deleting")
	m.expectText(string(m.read(filepath.Join(state, "stacks/u/dev.json"))), "scaffold", `"held"`, "ciphertext")
	s := m.checkout(secondOrder)
	status, _ := s.exits(0, "status")
	m.expectText(status, "vm.disks[scratch] may or may not have been deleted", "vm.power may still be in its `during` state")
	if m.converge(s, secondOrder); slices.Contains(m.log(), "begin detach disks[data]") {
		t.Error("the delete that the journal records ran again")
	}
}

func testPinnedCreates(t *testing.T) {
	m, _ := openPinned(t, "creating")
	s := m.checkout(secondOrder)
	s.exits(4, "apply", m.stack, "--yes")
	settled, _ := openPinned(t, "settled")
	m.expectText(strings.Join(m.recover(s, settled.objects()), " "), "--adopt vm.port=")
	m.converge(s, secondOrder)
}

// The journal has only the start of the port's create, and the rescue file its end.
func testPinnedRescue(t *testing.T) {
	m, _ := openPinned(t, "rescued")
	s := m.checkout(firstOrder)
	m.must(os.CopyFS(filepath.Join(s.dir, ".platc", "rescue"), os.DirFS(filepath.Join(pinned, "rescued", "rescue"))))
	s.exits(4, "apply", m.stack, "--yes")
	s.exits(0, "recover", m.stack)
	if m.converge(s, firstOrder); slices.Contains(m.log(), "begin create port") {
		t.Error("the create that the rescue file records ran again")
	}
}

func testDamagedJournal(t *testing.T) {
	const journal, checkpoint = "platc/journals/u/dev/*", "stacks/u/dev.json"
	for name, c := range map[string]struct {
		file, complaint string
		damage          func([]byte) []byte
	}{
		"torn last entry": {journal, "", func(b []byte) []byte { return b[:len(b)-20] }},
		"changed entry":   {journal, "damaged", func(b []byte) []byte { return bytes.Replace(b, []byte("vm-disks"), []byte("vm-risks"), 1) }},
		"new checkpoint":  {checkpoint, "conflicting", func(b []byte) []byte { return append(b, '\n') }},
	} {
		t.Run(name, func(t *testing.T) {
			m, state := openPinned(t, "deleting")
			stored := func(pattern string) string {
				paths, _ := filepath.Glob(filepath.Join(state, pattern))
				if len(paths) != 1 {
					t.Fatalf("%s matches %v", pattern, paths)
				}
				return paths[0]
			}
			m.must(os.WriteFile(stored(c.file), c.damage(m.read(stored(c.file))), 0o644))
			s := m.checkout(secondOrder)
			if c.complaint == "" {
				m.converge(s, secondOrder)
				return
			}
			before := slices.Concat(m.read(stored(journal)), m.read(stored(checkpoint)))
			for _, command := range [][]string{{"plan"}, {"apply", m.stack, "--yes"}, {"recover", m.stack}, {"pulumi", m.stack, "--", "stack", "export"}} {
				_, complaint := s.exits(1, command...)
				m.expectText(complaint, c.complaint, "journals")
			}
			cleared, _ := s.exits(1, "recover", m.stack, "--unlock")
			m.expectText(cleared, "Cleared any lock")
			if !bytes.Equal(before, slices.Concat(m.read(stored(journal)), m.read(stored(checkpoint)))) || len(m.log()) > 0 {
				t.Errorf("the state was written, or these ran: %q", m.log())
			}
		})
	}
}

// A name that changes replaces every user's resource.
func testPinnedNames(t *testing.T) {
	s := newSandbox(t)
	if err := os.CopyFS(s.dir, os.DirFS("testdata/fixtures/names")); err != nil {
		t.Fatal(err)
	}
	s.exits(0, "apply", "renamed/prod", "--yes")
	export, _ := s.exits(0, "pulumi", "renamed/prod", "--", "stack", "export")
	var stored struct {
		Deployment struct {
			Resources []struct {
				URN    string
				Inputs struct{ Triggers string }
			}
		}
	}
	if err := json.Unmarshal([]byte(export), &stored); err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, r := range stored.Deployment.Resources {
		if r.Inputs.Triggers != "" {
			r.URN += fmt.Sprintf("  %q", r.Inputs.Triggers)
		}
		rows = append(rows, r.URN+"\n")
	}
	slices.Sort(rows)
	expectPinned(t, "urns.txt", strings.Join(rows, ""))
}
