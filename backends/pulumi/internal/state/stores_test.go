package state

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/platc/platc/internal/testing/testbed"
)

func setenv(t testing.TB, env []string) {
	isolated := []string{"AWS_ACCESS_KEY_ID=none", "AWS_SECRET_ACCESS_KEY=none"}
	for _, pair := range slices.Concat(testbed.Env(), isolated, env) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

// rudeServer hands each connection to treat, and then hangs up.
func rudeServer(t *testing.T, treat func(net.Conn)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				treat(conn)
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String()
}

func s3URL(t testing.TB) string {
	url, env := testbed.S3(t)
	setenv(t, env)
	return url
}

func postgresURL(t testing.TB) string { return testbed.Postgres(t) }

func TestFiles(t *testing.T) { testStore(t, tempURL(t)) }

func TestMemoryKnowsAMissingObject(t *testing.T) {
	s := Memory()
	_, err := s.Salt(t.Context())
	must(t, errors.Join(err, s.remove(t.Context(), saltKey)))
}

func TestPostgres(t *testing.T) {
	url := postgresURL(t)
	testStore(t, url)
	t.Run("the server falls silent", func(t *testing.T) { testSilence(t, url) })
}

// testStore holds what must be true of every kind of store. The first two need it empty.
func testStore(t *testing.T, url string) {
	for _, c := range []struct {
		name string
		test func(*testing.T, string)
	}{
		{"many stacks at once", testManyStacks},
		{"an update", testUpdate},
		{"a reader beside a writer", testReaderBesideWriter},
		{"a lost checkpoint", testLostCheckpoint},
		{"locks", testLocks},
		{"processes race for a lock", testLockRace},
		{"a killed owner", testKilledHolder},
		{"stock pulumi", testStockPulumi},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(t, url) })
	}
}

func testManyStacks(t *testing.T, url string) {
	stores := []*Store{open(t, url), open(t, url)}
	wantState(t, stores[0], prod, "no stack")
	var want []Ref
	var group errgroup.Group
	for i := range 20 {
		s, ref := stores[i%2], Ref{fmt.Sprintf("user_%02d", i), "dev"}
		want = append(want, ref)
		group.Go(func() error {
			lock, err := s.Lock(t.Context(), ref, LockOptions{Engine: true})
			if err != nil {
				return err
			}
			return errors.Join(s.Write(t.Context(), ref, deployment()), s.Write(t.Context(), ref, deployment("x")), lock.Release(t.Context()))
		})
	}
	must(t, group.Wait())
	if got, err := stores[0].List(t.Context()); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	must(t, stores[0].SetSalt(t.Context(), "pepper"))
	if got, err := stores[1].Salt(t.Context()); err != nil || got != "pepper" {
		t.Errorf("the salt is %q, %v", got, err)
	}
}

func testUpdate(t *testing.T, url string) {
	writer, reader := open(t, url), open(t, url)
	writer.fenceEvery = 0
	check := func(state string, journaled bool) {
		t.Helper()
		wantState(t, reader, prod, state)
		if got, err := reader.Journaled(t.Context(), prod); err != nil || got != journaled {
			t.Errorf("journaled: %v, %v", got, err)
		}
	}
	j := interrupted(t, writer, prod)
	check("a old b?", true)
	must(t, j.Append(t.Context(), created(2, "b")))
	must(t, commit(j))
	check("a b old", false)
	if j.Append(t.Context(), creating(3, "c")) == nil {
		t.Error("an operation started after the commit")
	}
	for prefix, want := range map[string]int{journalsDir: 0, historyDir: 2, backupsDir: 1, stacksDir + "shop/prod.json.bak": 1} {
		if got := len(contents(t, reader, prefix)); got != want {
			t.Errorf("%d objects in %s, want %d", got, prefix, want)
		}
	}
	interrupted(t, writer, prod)
	must(t, reader.Write(t.Context(), prod, deployment("old")))
	check("old", false)
}

func testReaderBesideWriter(t *testing.T, url string) {
	ref := Ref{"shop", "busy"}
	writer, reader := open(t, url), open(t, url)
	must(t, writer.Write(t.Context(), ref, deployment()))
	const updates = 12
	var durable atomic.Int64
	var done atomic.Bool
	var group errgroup.Group
	group.Go(func() error {
		defer done.Store(true)
		state := deployment()
		for i := range updates {
			j, err := writer.Begin(t.Context(), ref, state)
			if err != nil {
				return err
			}
			name := fmt.Sprint("r", i)
			if err := errors.Join(j.Append(t.Context(), creating(1, name)), j.Append(t.Context(), created(1, name))); err != nil {
				return err
			}
			durable.Add(1)
			state, err = j.Replay()
			if err := errors.Join(err, j.Commit(t.Context(), state, succeeded)); err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		for !done.Load() {
			least := int(durable.Load())
			d, err := reader.Read(t.Context(), ref)
			if err != nil {
				return err
			}
			if got := len(d.Deployment.Resources); got < least || got > int(durable.Load())+1 {
				return fmt.Errorf("read %q when %d were durable", summary(d), least)
			}
		}
		return nil
	})
	must(t, group.Wait())
}

func testStockPulumi(t *testing.T, url string) {
	program, dir := testbed.Program(t, "pulumi"), t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), []byte("name: stock\nruntime: go\n"), 0o600))
	pulumi := func(wantFailure bool, says string, args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, append(args, "--non-interactive")...)
		cmd.Dir = dir
		cmd.Env = slices.Concat(os.Environ(), testbed.Env(), []string{
			"PULUMI_BACKEND_URL=" + url, "PULUMI_HOME=" + filepath.Join(dir, "home"), "PULUMI_CONFIG_PASSPHRASE=x", "PULUMI_DIY_BACKEND_GZIP=true",
		})
		if out, err := cmd.CombinedOutput(); (err != nil) != wantFailure || !strings.Contains(string(out), says) {
			t.Fatalf("pulumi %v: %v, want %q in:\n%s", args, err, says, out)
		}
	}
	ref := Ref{"stock", "prod"}
	s := open(t, url)
	pulumi(false, "", "stack", "init", "prod")
	wantState(t, s, ref, "")

	lock, err := s.Lock(t.Context(), ref, LockOptions{Engine: true})
	must(t, err)
	j := interrupted(t, s, ref)
	must(t, j.Append(t.Context(), created(2, "b")))
	must(t, commit(j))
	pulumi(true, fmt.Sprintf("(pid %d)", os.Getpid()), "destroy", "--yes", "--skip-preview")
	must(t, lock.Release(t.Context()))

	pulumi(false, string(thing("b").URN), "stack", "export")
	pulumi(false, succeeded.Message, "stack", "history")
	pulumi(false, "3 deleted", "destroy", "--yes", "--skip-preview")
	wantState(t, s, ref, "")

	// It leaves the backups, and they alone do not make a stack a lost one.
	pulumi(false, "", "stack", "rm", "prod", "--yes")
	if wantState(t, s, ref, "no stack"); len(contents(t, s, backupsDir+ref.String())) == 0 {
		t.Error("there is no backup")
	}
}
