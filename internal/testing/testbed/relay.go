package testbed

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
)

// A Relay stands before the emulator of a bucket, so that a test can make the service fail.
type Relay struct {
	// URL and Env lead to the bucket through the relay.
	URL string
	Env []string

	fault atomic.Pointer[Fault]
}

// A Fault may answer a request in the service's place, and says whether it has.
type Fault func(http.ResponseWriter, *http.Request) (answered bool)

// Fail sets the fault from now on. Nil lets all requests through.
func (r *Relay) Fail(fault Fault) { r.fault.Store(&fault) }

var loopbackServer = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// NewRelay takes what S3, GCS or Azure has given.
func NewRelay(t T, stateURL string, env []string) *Relay {
	t.Helper()
	host := loopbackServer.FindString(stateURL + " " + strings.Join(env, " "))
	if host == "" {
		t.Fatalf("testbed: %s is not on loopback", stateURL)
	}
	r := &Relay{Env: slices.Clone(env)}
	r.Fail(nil)
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: host})
	forward.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if fault := *r.fault.Load(); fault != nil && fault(w, request) {
			return
		}
		// S3 signs the name that the client used. Google's emulator serves downloads only under its own.
		if strings.HasPrefix(stateURL, "gs:") {
			request.Host = host
		}
		forward.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	own := server.Listener.Addr().(*net.TCPAddr).String()
	r.URL = strings.ReplaceAll(stateURL, host, own)
	for i, variable := range r.Env {
		r.Env[i] = strings.ReplaceAll(variable, host, own)
	}
	return r
}

// Refuse answers with a status and an error code, in the places where S3, Google Cloud Storage and Azure give one.
func Refuse(w http.ResponseWriter, status int, code string) (answered bool) {
	w.Header().Set("Content-Type", "application/xml")
	w.Header().Set("X-Ms-Error-Code", code)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, "<Error><Code>"+code+"</Code></Error>")
	return true
}
