package builtin

import (
	"context"
	"testing"
	"time"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/shape"
)

func TestCommandLifecycle(t *testing.T) {
	const scripts = `"create": "echo made $V", "update": "echo $PLATC_STDOUT, set $V", `
	s := newSubject(t, shape.CommandToken).create(`{` + scripts + `"environment": {"V": 1}}`)
	s.equal(s.outputs.String(), `{"stderr":"","stdout":"made 1"}`)

	const deletable = scripts + `"delete": "echo $PLATC_STDOUT, gone $V >log", `
	for _, preview := range []bool{true, false} {
		s.equal(s.update(`{`+deletable+`"environment": {"V": 1}}`, preview).Get("stdout").Text(), "made 1")
	}
	s.equal(s.update(`{`+deletable+`"environment": {"V": 2}}`, true).Get("stdout").String(), `"(known after apply)"`)
	s.update(`{`+deletable+`"environment": {"V": 2}}`, false)
	s.must(s.delete(t.Context()))
	s.equal(s.file("log"), "made 1, set 2, gone 2\n")
}

func TestCommandWithoutUpdateRunsCreateAgain(t *testing.T) {
	s := newSubject(t, shape.CommandToken)
	s.must(s.tryCreate(`{"create": "cat >>log", "stdin": "preview"}`, plugin.CreateRequest{Preview: true}))
	s.create(`{"create": "cat >>log", "stdin": "a"}`).update(`{"create": "cat >>log", "stdin": "b"}`, false)
	s.equal(s.file("log"), "ab")
}

func TestCommandSecrets(t *testing.T) {
	const scripts = `"create": "printf x >>log; echo token-$$", "delete": "cat; echo \" $PLATC_STDOUT\"; false", `
	s := newSubject(t, shape.CommandToken).create(`{` + scripts + `"stdin": "hunter2"}`)
	s.equal(s.update(`{`+scripts+`"stdin": "!hunter2"}`, false).String(), `{"stderr":"(secret)","stdout":"(secret)"}`)
	s.equal(s.file("log"), "x")
	s.fails(s.delete(t.Context()), "`delete` failed: exit status 1: (secret) (secret)")
}

func TestCommandRetries(t *testing.T) {
	s := newSubject(t, shape.CommandToken).create(`{"create": "printf x >>log; grep xx log", "retries": 5}`)
	s.equal(s.file("log"), "xx")
	s.fails(s.tryCreate(`{"create": "false", "retries": 1}`, plugin.CreateRequest{}), "attempt 2 of 2: exit status 1")
	s.equal(string(s.id), "")
}

func TestCommandStops(t *testing.T) {
	s := newSubject(t, shape.CommandToken)
	s.fails(s.tryCreate(`{"create": "sleep 3000"}`, plugin.CreateRequest{Timeout: 0.05}), "timed out after 50ms")

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	s.fails(s.create(`{"create": "true", "delete": "sleep 3000"}`).delete(ctx), "deadline exceeded")

	s.must(s.provider.SignalCancellation(t.Context()))
	s.fails(s.tryCreate(`{"create": "sleep 0.1; printf x >>log; false", "retries": 9}`, plugin.CreateRequest{}), "interrupted")
	s.equal(s.file("log"), "x")
}

func TestALongOutputDoesNotBlockDeletion(t *testing.T) {
	s := newSubject(t, shape.CommandToken).create(`{"create": "seq 50000", "delete": "true"}`)
	s.must(s.delete(t.Context()))
	s.update(`{"create": "seq 50000", "delete": "echo $PLATC_STDOUT"}`, false)
	s.fails(s.delete(t.Context()), "too long for PLATC_STDOUT")
}

func TestInvoke(t *testing.T) {
	s := newSubject(t, shape.CommandToken)
	for args, want := range map[string]string{
		`{"run": ["echo", 1]}`:          `{"stderr":"","stdout":"1"}`,
		`{"run": "cat", "stdin": "!a"}`: `{"stderr":"(secret)","stdout":"(secret)"}`,
		`{"run": "false", "dir": "?"}`:  `{"stderr":"(known after apply)","stdout":"(known after apply)"}`,
	} {
		got, err := s.provider.Invoke(t.Context(), plugin.InvokeRequest{Tok: shape.CommandLookupToken, Args: toEngine(parse(args))})
		s.must(err)
		s.equal(property.FromEngine(got.Properties).String(), want)
	}
	_, err := Lookup(t.Context(), s.root, parse(`{}`))
	s.fails(err, "`run` is required")
}
