//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/platc/platc/internal/testing/testbed"
)

// stateStore is a state URL with its credentials.
type stateStore struct {
	url string
	env []string
}

func startStore(t *testing.T, kind string) (store stateStore) {
	switch kind {
	case "s3":
		store.url, store.env = testbed.S3(t)
	case "gcs":
		store.url, store.env = testbed.GCS(t)
	case "azure":
		store.url, store.env = testbed.Azure(t)
	case "postgres":
		store.url = testbed.Postgres(t)
	default:
		store.url = "file://" + t.TempDir()
	}
	return store
}

// machine is the VM of testdata/fixtures/machine. Its site holds the real objects, which checkouts share.
type machine struct {
	t     *testing.T
	site  string
	store stateStore
	user  string
	stack string
	// keys, if set, is the .platc folder of every checkout. Its generated key is quicker to use than a passphrase.
	keys string
}

// machineOrder has the params of the VM. A new release replaces its image, network and port.
type machineOrder struct {
	disks   []string
	release int
}

var (
	firstOrder = machineOrder{[]string{"root", "data", "scratch"}, 1}
	// secondOrder follows firstOrder in several phases.
	secondOrder = machineOrder{[]string{"root", "logs"}, 2}
)

func newMachine(t *testing.T, store stateStore, user string) *machine {
	m := &machine{t: t, site: t.TempDir(), store: store, user: user, stack: user + "/dev"}
	m.must(os.Mkdir(filepath.Join(m.site, "objects"), 0o755))
	m.clearLog()
	return m
}

func (m *machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) read(path string) []byte {
	m.t.Helper()
	content, err := os.ReadFile(path)
	m.must(err)
	return content
}

// checkout has a folder and a home of its own, so it knows only what the store holds.
func (m *machine) checkout(order machineOrder) *sandbox {
	s := newSandbox(m.t)
	m.must(os.CopyFS(s.dir, os.DirFS(filepath.Join("testdata", "fixtures", "machine"))))
	s.env = slices.Concat(s.env, m.store.env, []string{"SITE=" + m.site, "PULUMI_CONFIG_PASSPHRASE=only for tests"})
	platform := fmt.Sprintf("name: machines\nstages: [dev]\nstate: %q\n", m.store.url)
	if m.keys == "" {
		platform += "secretsProvider: passphrase\n"
	} else {
		m.must(os.Symlink(m.keys, filepath.Join(s.dir, ".platc")))
	}
	s.write("platform.yaml", platform)
	s.write("users/"+m.user+".yaml", fmt.Sprintf("components: [vm: {disks: [%s], release: %d}]\n", strings.Join(order.disks, ", "), order.release))
	return s
}

func (m *machine) apply(order machineOrder) {
	m.t.Helper()
	m.checkout(order).exits(0, "apply", m.stack, "--yes")
}

// objects lists what exists, sorted. An id is the resource's name, a dot and a random part.
func (m *machine) objects() (ids []string) {
	entries, err := os.ReadDir(filepath.Join(m.site, "objects"))
	m.must(err)
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	return ids
}

func (m *machine) running() bool {
	_, err := os.Stat(filepath.Join(m.site, "running"))
	return err == nil
}

func (m *machine) clearLog() { m.must(os.WriteFile(filepath.Join(m.site, "log"), nil, 0o644)) }

func (m *machine) log() []string {
	return strings.FieldsFunc(string(m.read(filepath.Join(m.site, "log"))), func(r rune) bool { return r == '\n' })
}

// hold keeps an operation, such as "create port", from returning after it has had its effect.
func (m *machine) hold(operation string) (release func()) {
	gate := filepath.Join(m.site, "hold-"+strings.ReplaceAll(operation, " ", "-"))
	m.must(os.WriteFile(gate, nil, 0o644))
	return func() { m.must(os.Remove(gate)) }
}

// backgroundApply is an apply that is under way. Its output may be read once done is closed.
type backgroundApply struct {
	*exec.Cmd
	output bytes.Buffer
	done   chan struct{}
}

func (m *machine) start(s *sandbox, flags ...string) *backgroundApply {
	return startInBackground(m.t, s.command(append([]string{"apply", m.stack, "--yes"}, flags...)...))
}

func startInBackground(t *testing.T, cmd *exec.Cmd) *backgroundApply {
	b := &backgroundApply{Cmd: cmd, done: make(chan struct{})}
	b.Stdout, b.Stderr = &b.output, &b.output
	if err := b.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = b.Wait() // code tells how it ended
		close(b.done)
	}()
	return b
}

func (b *backgroundApply) code() int {
	<-b.done
	return b.ProcessState.ExitCode()
}

// until waits for a condition, and is false if the apply ends first.
func (b *backgroundApply) until(condition func() bool) bool {
	for !condition() {
		select {
		case <-b.done:
			return false
		case <-time.After(time.Millisecond):
		}
	}
	return true
}

// startHeld gives an apply that is held in the operation.
func (m *machine) startHeld(s *sandbox, operation string) (_ *backgroundApply, release func()) {
	m.t.Helper()
	m.clearLog()
	release = m.hold(operation)
	b := m.start(s)
	if !b.until(func() bool { return slices.Contains(m.log(), "end "+operation) }) {
		m.t.Fatalf("the apply ended before %s:\n%s", operation, &b.output)
	}
	return b, release
}

type machineStatus struct {
	Resources   int
	RescueFiles []string
	Locks       []struct {
		User, Host string
		PID        int
		Since      time.Time
	}
	Unfinished []struct {
		Address, What string
		BlocksApply   bool
	}
}

func (m *machine) status(s *sandbox) machineStatus {
	m.t.Helper()
	text, _ := s.exits(0, "status", m.stack, "--format", "json")
	var status struct{ Stacks []machineStatus }
	m.must(json.Unmarshal([]byte(text), &status))
	return status.Stacks[0]
}

// recover does what an operator would: for each create in doubt, it looks for an object that was not there
// before the apply. It gives the flags that it used.
func (m *machine) recover(s *sandbox, before []string) (flags []string) {
	m.t.Helper()
	fresh := slices.DeleteFunc(m.objects(), func(id string) bool { return slices.Contains(before, id) })
	status := m.status(s)
	if len(status.RescueFiles) > 0 {
		s.exits(0, "recover", m.stack)
		status = m.status(s)
	}
	for _, work := range status.Unfinished {
		if !work.BlocksApply {
			continue
		}
		name := strings.TrimPrefix(work.Address, "vm.")
		if at := slices.IndexFunc(fresh, func(id string) bool { return strings.HasPrefix(id, name+".") }); at >= 0 {
			flags = append(flags, "--adopt", work.Address+"="+fresh[at])
		} else {
			flags = append(flags, "--retry", work.Address)
		}
	}
	s.exits(0, append([]string{"recover", m.stack}, flags...)...)
	return flags
}

// converge applies the order, and checks that what exists is what was ordered and what the state knows.
func (m *machine) converge(s *sandbox, order machineOrder) {
	m.t.Helper()
	plan, _ := s.exits(0, "apply", m.stack, "--yes", "--verify")
	text, _ := s.exits(0, "output", m.stack, "--format", "json")
	var outputs struct{ VM struct{ Objects []string } }
	m.must(json.Unmarshal([]byte(text), &outputs))
	known, exist, log := slices.Sorted(slices.Values(outputs.VM.Objects)), m.objects(), strings.Join(m.log(), "\n")
	if !slices.Equal(known, exist) || len(exist) != 4+len(order.disks) {
		m.t.Fatalf("for %v the state knows\n%v, and there are\n%v\n%s\n%s", order, known, exist, log, plan)
	}
	if !m.running() || strings.Contains(log, "refused") {
		m.t.Fatalf("the VM is stopped, or ran when it had to be stopped:\n%s\n%s", log, plan)
	}
	if boot, _ := os.ReadFile(filepath.Join(m.site, "boot-order")); string(boot) != strings.Join(order.disks, ",")+"\n" {
		m.t.Fatalf("for %v the boot order is %q:\n%s\n%s", order, boot, log, plan)
	}
	if status := m.status(s); len(status.Locks)+len(status.Unfinished)+len(status.RescueFiles) > 0 {
		m.t.Fatalf("the apply left %+v", status)
	}
}

func (m *machine) expectNothingLeft() {
	m.t.Helper()
	if left := m.objects(); len(left) > 0 || m.running() {
		m.t.Fatalf("still there: %v; running: %v\n%s", left, m.running(), strings.Join(m.log(), "\n"))
	}
}

// expectText ends the test unless the text holds every part.
func (m *machine) expectText(text string, parts ...string) {
	m.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			m.t.Fatalf("there is no %q in:\n%s", part, text)
		}
	}
}

// expectLogged ends the test unless the log has these lines in this order.
func (m *machine) expectLogged(lines ...string) {
	m.t.Helper()
	rest := m.log()
	for _, line := range lines {
		at := slices.Index(rest, line)
		if at < 0 {
			m.t.Fatalf("%q is missing or out of order in:\n%s", line, strings.Join(m.log(), "\n"))
		}
		rest = rest[at+1:]
	}
}
