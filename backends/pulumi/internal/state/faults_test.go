package state

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/platc/platc/internal/testing/testbed"
)

// A service says how one kind of bucket words its failures.
type service struct {
	start            func(testbed.T) (url string, env []string)
	denied, noBucket string
}

func TestS3(t *testing.T)  { testBucket(t, service{testbed.S3, "AccessDenied", "NoSuchBucket"}) }
func TestGCS(t *testing.T) { testBucket(t, service{testbed.GCS, "AccessDenied", "NoSuchBucket"}) }
func TestAzure(t *testing.T) {
	testBucket(t, service{testbed.Azure, "AuthorizationPermissionMismatch", "ContainerNotFound"})
}

// A faulty bucket is open twice: s through the relay, and other directly.
type faulty struct {
	service
	*testbed.Relay
	s, other *Store
}

func testBucket(t *testing.T, kind service) {
	direct, env := kind.start(t)
	setenv(t, env)
	testStore(t, direct)
	t.Run("a missing bucket is not an empty one", func(t *testing.T) {
		if _, err := Open(t.Context(), strings.Replace(direct, "://state", "://absent", 1)); err == nil {
			t.Error("it opened")
		}
	})
	for name, test := range map[string]func(*testing.T, faulty){
		"the bucket goes away":    testOutage,
		"a failure is no absence": testFailureIsNoAbsence,
		"an unreadable lock":      testUnreadableLock,
		"a lock that stays":       testLockThatStays,
		"each write fails once":   testEachWriteFailsOnce,
	} {
		t.Run(name, func(t *testing.T) {
			f := faulty{service: kind, Relay: testbed.NewRelay(t, direct, env), other: open(t, direct)}
			setenv(t, f.Env)
			f.s = open(t, f.URL)
			test(t, f)
		})
	}
}

// refuse fails the requests whose method and path hold all the parts. A listing has no key in its path.
func (f faulty) refuse(status int, code string, parts ...string) {
	f.Fail(func(w http.ResponseWriter, r *http.Request) bool {
		for _, part := range parts {
			if !strings.Contains(r.Method+" "+r.URL.Path, part) {
				return false
			}
		}
		return testbed.Refuse(w, status, code)
	})
}

func reset(w http.ResponseWriter, _ *http.Request) bool {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_, _ = conn.(*net.TCPConn).SetLinger(0), conn.Close()
	}
	return true
}

func testOutage(t *testing.T, f faulty) {
	ref := Ref{"shop", "outage"}
	j := interrupted(t, f.s, ref)
	f.refuse(http.StatusNotFound, f.noBucket)
	_, reading := f.s.Read(t.Context(), ref)
	for i, err := range []error{reading, j.Append(t.Context(), created(2, "b")), j.Append(t.Context(), creating(3, "c")), commit(j)} {
		if err == nil || errors.Is(err, ErrConflict) || errors.Is(err, ErrDamaged) {
			t.Errorf("call %d: %v", i, err)
		}
	}
	wantState(t, f.other, ref, "a old b?")
	f.Fail(nil)
	must(t, commit(j))
	wantState(t, f.other, ref, "a b old")
}

func testFailureIsNoAbsence(t *testing.T, f faulty) {
	const key = scratchDir + "x301"
	if _, err := f.s.objects.get(t.Context(), key); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing object: %v", err)
	}
	must(t, f.s.objects.remove(t.Context(), key))
	must(t, f.s.objects.put(t.Context(), key, []byte("x"), synced))
	for name, fail := range map[string]func(){
		"denied":    func() { f.refuse(http.StatusForbidden, f.denied, key) },
		"no bucket": func() { f.refuse(http.StatusNotFound, f.noBucket) },
		"reset":     func() { f.Fail(reset) },
	} {
		// The other clients only try for longer. S3's error quotes the key, with the number of a redirect in it.
		if name == "reset" && !strings.HasPrefix(f.URL, "s3:") {
			continue
		}
		fail()
		if _, err := f.s.objects.get(t.Context(), key); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: reading gave %v", name, err)
		}
		if f.s.objects.remove(t.Context(), key) == nil {
			t.Errorf("%s: the object counts as removed", name)
		}
	}
}

func testUnreadableLock(t *testing.T, f faulty) {
	ref := Ref{"locks", "unreadable"}
	_, err := f.other.Lock(t.Context(), ref, LockOptions{})
	must(t, err)
	for status, code := range map[int]string{http.StatusForbidden: f.denied, http.StatusNotFound: "NoSuchKey"} {
		f.refuse(status, code, "GET ", locksDir)
		_, err = f.s.Lock(t.Context(), ref, LockOptions{})
		if locked, ok := errors.AsType[*LockedError](err); !ok || locked.Owners[0].Since.IsZero() {
			t.Errorf("with %d: %v", status, err)
		}
	}
}

func testLockThatStays(t *testing.T, f faulty) {
	ref := Ref{"locks", "stays"}
	_, err := f.other.Lock(t.Context(), ref, LockOptions{})
	must(t, err)
	for status, code := range map[int]string{http.StatusForbidden: f.denied, http.StatusNotFound: "NoSuchKey"} {
		f.refuse(status, code, locksDir)
		if f.s.Unlock(t.Context(), ref) == nil {
			t.Errorf("with %d, the lock counts as cleared", status)
		}
	}
}

// The clients of S3 and Azure would try again by themselves after a 503, so they get a 400.
func testEachWriteFailsOnce(t *testing.T, f faulty) {
	status := http.StatusBadRequest
	if strings.HasPrefix(f.URL, "gs:") {
		status = http.StatusServiceUnavailable
	}
	ref, failed := Ref{"shop", "flaky"}, make(chan map[string]bool, 1)
	failed <- map[string]bool{}
	f.Fail(func(w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		seen, write := <-failed, r.Method+r.URL.Path+r.URL.Query().Get("name")
		defer func() { failed <- seen }()
		if r.Method == http.MethodGet || r.Method == http.MethodHead || seen[write] {
			return false
		}
		seen[write] = true
		return testbed.Refuse(w, status, "RequestTimedOut")
	})
	f.s.hasMeta, f.s.pauses = false, make([]time.Duration, 2*requests)
	lock, err := f.s.Lock(t.Context(), ref, LockOptions{Engine: true})
	must(t, err)
	must(t, f.s.SetSalt(t.Context(), "pepper"))
	must(t, commit(interrupted(t, f.s, ref)))
	must(t, lock.Release(t.Context()))
	_, err = f.s.Lock(t.Context(), ref, LockOptions{})
	must(t, errors.Join(err, f.s.Unlock(t.Context(), ref)))
	wantState(t, f.other, ref, "a old b?")
	if len(contents(t, f.other, stacksDir+ref.String())) != 2 || len(contents(t, f.other, locksDir+ref.String())) > 0 {
		t.Error("the .bak is missing, or a lock is left")
	}
}

// A muffler passes connections on to a server until it is muted. Then they stay open, and nothing comes back.
type muffler struct {
	net.Conn
	muted *atomic.Bool
}

func (m muffler) Write(data []byte) (int, error) {
	if m.muted.Load() {
		return len(data), nil
	}
	return m.Conn.Write(data)
}

// unclosable is a driver that waits for a call which never ends.
type unclosable struct {
	objects
	until context.Context
}

func (u unclosable) close() error {
	<-u.until.Done()
	return u.objects.close()
}

// PostgreSQL's driver heeds no context while it waits for an answer.
func testSilence(t *testing.T, direct string) {
	u, err := url.Parse(direct)
	must(t, err)
	var muted atomic.Bool
	server := u.Host
	u.Host = rudeServer(t, func(client net.Conn) {
		conn, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		context.AfterFunc(t.Context(), func() { _ = conn.Close() })
		go func() { _, _ = io.Copy(conn, client) }()
		_, _ = io.Copy(muffler{client, &muted}, conn)
	})
	s, err := Open(t.Context(), u.String())
	must(t, err)
	ref, line := Ref{"shop", "silence"}, s.objects.(*remote)
	line.objects = unclosable{line.objects, t.Context()}
	j := interrupted(t, s, ref)
	muted.Store(true)
	line.patience, line.recheck = 50*time.Millisecond, 50*time.Millisecond
	appending := j.Append(t.Context(), created(2, "b"))
	line.patience = time.Hour // Once the store is known to be silent, nothing waits for that long again.
	for i, err := range []error{appending, commit(j), s.Unlock(t.Context(), ref)} {
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "no answer from postgres://") {
			t.Errorf("call %d: %v", i, err)
		}
	}
	must(t, s.Close())
}
