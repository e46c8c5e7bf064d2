package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const httpWaits = `name: probes
stages: [dev]
components:
  web:
    resources:
      server:
        type: platc:Command
        properties: {create: echo create server >>log, delete: echo delete server >>log}
        wait:
          afterCreate: {until: {http: "%[1]s/ready"}, every: 10ms}
          beforeDelete: {until: {http: "%[1]s/balancer", status: 404}, every: 10ms}
      client:
        type: platc:Command
        dependsOn: [server]
        properties: {create: echo create client >>log, delete: echo delete client >>log}
users:
  u: {components: [web]}
`

func TestUntilPollsAURLForItsStatus(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	log := filepath.Join(s.dir, "log")
	var mutex sync.Mutex
	answers := map[string][]int{"/ready": {503, 503, 200}, "/balancer": {200, 404}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		left := answers[r.URL.Path]
		if len(left) == 0 {
			t.Errorf("%s was asked again after it had given the awaited status", r.URL.Path)
			return
		}
		answers[r.URL.Path] = left[1:]
		before, _ := os.ReadFile(log)
		if err := os.WriteFile(log, fmt.Appendln(before, r.URL.Path, left[0]), 0o644); err != nil {
			t.Error(err)
		}
		w.WriteHeader(left[0])
	}))
	defer server.Close()
	s.write("platform.yaml", fmt.Sprintf(httpWaits, server.URL))

	s.exits(0, "apply", "u/dev", "--yes")
	s.exits(0, "destroy", "u/dev", "--yes")

	got, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Join([]string{
		"create server", "/ready 503", "/ready 503", "/ready 200", "create client",
		"delete client", "/balancer 200", "/balancer 404", "delete server", "",
	}, "\n")
	if string(got) != want {
		t.Errorf("what ran:\n%s\nwant:\n%s", got, want)
	}
}
