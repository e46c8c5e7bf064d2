package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/platc/platc/internal/audit"
	"github.com/platc/platc/internal/model/plan"
)

// mapShelf is one stack's history, by the names of its objects.
type mapShelf map[string][]byte

func (m mapShelf) Get(_ context.Context, name string) ([]byte, error) {
	if data, ok := m[name]; ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

func (m mapShelf) Put(_ context.Context, name string, data []byte) error {
	m[name] = data
	return nil
}

func (m mapShelf) List(context.Context) ([]string, error) { return slices.Sorted(maps.Keys(m)), nil }
func (m mapShelf) CheckLock(context.Context) error        { return nil }
func (m mapShelf) Where(name string) string               { return name }

// The command reads from a bucket that counts its requests, and that refuses to list.
func TestHistoryReadsOnlyWhatItShows(t *testing.T) {
	t.Parallel()
	shelf := mapShelf{}
	var recently time.Time
	for number := 1; number <= 1000; number++ {
		if number == 994 {
			time.Sleep(2 * time.Millisecond) // Entries know their time to the millisecond.
			recently = time.Now().Truncate(time.Millisecond)
		}
		w := audit.Writer{Shelf: shelf, Entry: audit.Entry{Stack: "u/dev", Command: audit.Apply}}
		if w.Entry.Of("app"); number%300 == 0 {
			w.Entry.Of("db")
		}
		if err := w.Begin(t.Context(), &plan.Stack{Stack: "u/dev", Digest: fmt.Sprint("digest-", number)}); err != nil {
			t.Fatal(err)
		}
		if err := w.End(t.Context(), audit.Succeeded); err != nil {
			t.Fatal(err)
		}
	}
	var requests atomic.Int64
	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, inHistory := strings.CutPrefix(r.URL.Path, "/state/.pulumi/platc/history/u/dev/")
		data := shelf[name]
		switch {
		case r.URL.Path == "/state/.pulumi/meta.yaml":
			_, _ = w.Write([]byte("version: 1\n"))
			return
		case !inHistory || r.Method != http.MethodGet:
			t.Errorf("history asked for %s %s", r.Method, r.URL)
			w.WriteHeader(http.StatusForbidden)
		case data == nil:
			http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
		default:
			_, _ = w.Write(data)
		}
		requests.Add(1)
	}))
	defer bucket.Close()
	s := newSandbox(t)
	s.env = append(s.env, "AWS_ACCESS_KEY_ID=none", "AWS_SECRET_ACCESS_KEY=none")
	s.write("platform.yaml", "stages: [dev]\nsecretsProvider: passphrase\nusers: {u: {components: []}}\n"+
		"state: s3://state?use_path_style=true&region=us-east-1&endpoint="+bucket.URL+"\n")

	// Two requests find the newest entry. A search also reads that one, or the first that is too old.
	for _, c := range []struct {
		flags           string
		shown, requests int
	}{
		{"", 20, 22},
		{"-n 3", 3, 5},
		{"--component db", 3, 6},
		{"--since " + recently.Format(time.RFC3339Nano), 7, 10},
		{"--all", 1000, 1002},
	} {
		requests.Store(0)
		stdout, _ := s.exits(0, strings.Fields("history u/dev --format json "+c.flags)...)
		var got struct{ Entries []audit.Found }
		if err := json.Unmarshal([]byte(stdout), &got); err != nil || len(got.Entries) != c.shown || int(requests.Load()) != c.requests {
			t.Errorf("history %s: %d entries in %d requests (%v), want %d in %d", c.flags, len(got.Entries), requests.Load(), err, c.shown, c.requests)
		}
	}
	requests.Store(0)
	if stdout, _ := s.exits(0, "history", "u/dev", "--entry", "500", "--format", "json"); !strings.Contains(stdout, `"digest-500"`) || requests.Load() != 7 {
		t.Errorf("one entry's plan took %d requests:\n%s", requests.Load(), stdout)
	}
}
