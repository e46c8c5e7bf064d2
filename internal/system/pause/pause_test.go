package pause_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/system/pause"
)

type fields = map[string]value.Value

func script(text string) value.Value {
	return value.Map(fields{"run": value.String(text), "environment": value.Map(fields{"KEY": value.String("hunter2").Secret()})})
}

func TestDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		if err := (pause.Pause{Delay: time.Hour}).Wait(t.Context(), ""); err != nil || time.Since(start) != time.Hour {
			t.Error(err, time.Since(start))
		}
	})
}

func TestAnEndedContextNeverPasses(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, p := range []pause.Pause{{}, {Delay: time.Hour}, {Until: script("true")}} {
		if err := p.Wait(ctx, ""); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", p.Value(), err)
		}
	}
}

func TestPollsACommandInItsFolder(t *testing.T) {
	p := pause.Pause{Every: time.Millisecond, Until: script(`printf x >>tries; test "$(cat tries)" = xxx`)}
	if err := p.Wait(t.Context(), t.TempDir()); err != nil {
		t.Error(err)
	}
}

func TestPollsAURLWithoutFollowingRedirects(t *testing.T) {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/health" && asked.Add(1) < 3 {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	}))
	defer server.Close()
	p := pause.Pause{Every: time.Millisecond, Until: value.Map(fields{"http": value.String(server.URL + "/health")})}
	if err := p.Wait(t.Context(), ""); err != nil || asked.Load() != 3 {
		t.Error(err, asked.Load())
	}
}

func TestTimeout(t *testing.T) {
	err := pause.Pause{Timeout: 50 * time.Millisecond, Until: script("sleep 3000")}.Wait(t.Context(), "")
	if err == nil || err.Error() != "timed out after 50ms waiting until `sleep 3000` succeeds; it never answered" {
		t.Error(err)
	}
	// A loaded machine may need longer for one answer.
	for timeout := 100 * time.Millisecond; err == nil || strings.HasSuffix(err.Error(), "never answered"); timeout *= 2 {
		err = pause.Pause{Timeout: timeout, Until: script(`echo "no $KEY"; false`)}.Wait(t.Context(), "")
	}
	if !strings.HasSuffix(err.Error(), "last answer: exit status 1: no (secret)") {
		t.Error(err)
	}
}

func TestCondition(t *testing.T) {
	for want, until := range map[string]value.Value{
		"":                                   value.Null(),
		"`a b` succeeds":                     script("a\n  b\n"),
		"`ping (secret)` succeeds":           value.Map(fields{"run": value.List(value.String("ping"), value.String("x").Secret())}),
		"(secret) answers 404":               value.Map(fields{"http": value.String("http://h").Secret(), "status": value.Int(404)}),
		"http://u:xxxxx@h/ready answers 200": value.Map(fields{"http": value.String("http://u:pw@h/ready")}),
	} {
		if got := (pause.Pause{Until: until}).Condition(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestStoredForm(t *testing.T) {
	stored := pause.Pause{Delay: time.Minute, Every: time.Second / 2, Timeout: time.Hour, Until: script("true")}.Value()
	const want = `{"delay":"1m0s","every":"500ms","timeout":"1h0m0s","until":{"environment":{"KEY":"(secret)"},"run":"true"}}`
	if back, err := pause.FromValue(stored); err != nil || stored.String() != want || back.Value().String() != want {
		t.Error(stored, back.Value(), err)
	}
	for _, bad := range []value.Value{value.String("1m"), value.Map(fields{"delay": value.Int(60)}), value.Map(fields{"until": value.Map(nil)})} {
		if _, err := pause.FromValue(bad); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
