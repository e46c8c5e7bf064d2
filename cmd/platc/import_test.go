//go:build linux

package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// A store changes only by a write, so a kill after each one in turn meets every state that a crash can leave.
func TestAKilledImportLeavesTheOldStateOrTheNew(t *testing.T) {
	t.Parallel()
	direct := startStore(t, "s3")
	address, _ := url.Parse(direct.url)
	endpoint, _ := url.Parse(address.Query().Get("endpoint"))
	m := newMachine(t, direct, "u")
	m.apply(firstOrder)
	s, objects := m.checkout(firstOrder), m.objects()
	export := func() string {
		text, _ := s.exits(0, "pulumi", m.stack, "--", "stack", "export")
		return text
	}
	// Without its record the stack is like another program's, which an import replaces.
	s.exits(0, "pulumi", m.stack, "--", "state", "delete", regexp.MustCompile(`urn:[^"]*platc:index:Record[^"]*`).FindString(export()), "--yes")
	old := export()

	var left atomic.Int64
	written, proxy := make(chan string), httputil.NewSingleHostReverseProxy(endpoint)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPut || left.Add(-1) != 0 {
			proxy.ServeHTTP(w, r)
			return
		}
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		written <- r.URL.Path
		<-r.Context().Done()
	}))
	defer front.Close()
	m.store.url = strings.Replace(direct.url, endpoint.String(), front.URL, 1)

	var writes []string
	for now := old; now == old; now = export() {
		left.Store(int64(len(writes) + 1))
		b := startInBackground(t, m.checkout(firstOrder).command("import", m.stack, "--yes"))
		select {
		case path := <-written:
			writes = append(writes, path)
		case <-b.done:
			t.Fatalf("the import ended, and none of %q has changed the state:\n%s", writes, &b.output)
		}
		b.kill()
		s.exits(0, "recover", m.stack, "--unlock")
	}
	if !slices.ContainsFunc(writes[:len(writes)-1], func(path string) bool { return strings.Contains(path, "/former/") }) {
		t.Errorf("the state was replaced before it had a backup: %q", writes)
	}
	s.exits(0, "plan", "--exit-code")
	if m.converge(s, firstOrder); !slices.Equal(m.objects(), objects) {
		t.Errorf("the objects were %v, and are %v", objects, m.objects())
	}
}

func TestImportAsksOnATerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("platform.yaml", `stages: [dev]
users: {u: {components: [app]}}
components: {app: {resources: {notes: {type: "platc:File", properties: {path: notes.txt, content: kept}}}}}
`)
	s.write("notes.txt", "kept")
	for _, answer := range []struct {
		typed    string
		code     int
		imported bool
	}{{"no\r", 4, false}, {"yes\r", 0, true}} {
		s.converse(answer.code, "import u/dev app.notes=notes.txt", "Import 1 object into u/dev?", answer.typed)
		if plan, _ := s.exits(0, "plan"); strings.Contains(plan, "1 to create") == answer.imported {
			t.Fatalf("after %q the plan is\n%s", answer.typed, plan)
		}
	}
}
