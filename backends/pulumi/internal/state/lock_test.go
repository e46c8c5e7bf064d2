package state

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

const roleVar, urlVar = "PLATC_TEST_ROLE", "PLATC_TEST_URL"

// contend is a child process. For each stack named on its input it tries the lock, says how that went, and keeps it.
func contend(role, url string) error {
	s, err := Open(context.Background(), url)
	if err != nil {
		return err
	}
	fmt.Println("ready")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var locked *LockedError
		switch _, err := s.Lock(context.Background(), Ref{"locks", lines.Text()}, LockOptions{Engine: role == "engine"}); {
		case errors.As(err, &locked):
			fmt.Println("lost")
		case err != nil:
			return err
		default:
			fmt.Println("won")
		}
	}
	return nil
}

type contender struct {
	cmd *exec.Cmd
	in  io.Writer
	out *bufio.Scanner
}

func startContender(t *testing.T, role, url string) contender {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env = append(os.Environ(), roleVar+"="+role, urlVar+"="+url)
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	c := contender{cmd, in, bufio.NewScanner(out)}
	if got := c.answer(); got != "ready" {
		t.Fatalf("the child says %q", got)
	}
	return c
}

func (c contender) ask(t *testing.T, stack string) {
	_, err := fmt.Fprintln(c.in, stack)
	must(t, err)
}

func (c contender) answer() string {
	c.out.Scan()
	return c.out.Text()
}

func testLockRace(t *testing.T, url string) {
	contenders := []contender{startContender(t, "engine", url), startContender(t, "engine", url), startContender(t, "sibling", url)}
	for round := range 15 {
		var answers []string
		for _, c := range contenders {
			c.ask(t, fmt.Sprint("race", round))
		}
		for _, c := range contenders {
			answers = append(answers, c.answer())
		}
		if slices.Sort(answers); !slices.Equal(answers, []string{"lost", "lost", "won"}) {
			t.Fatalf("round %d: %q", round, answers)
		}
	}
}

func testKilledHolder(t *testing.T, url string) {
	ref, s := Ref{"locks", "killed"}, open(t, url)
	if runtime.GOOS == "windows" && !s.place.local() {
		t.Skip("Windows cannot tell itself from another machine of its name")
	}
	owner := startContender(t, "engine", url)
	owner.ask(t, ref.Stack)
	if got := owner.answer(); got != "won" {
		t.Fatal(got)
	}
	// Nobody waits for the child until the test ends, so it stays a zombie.
	var waitedFor []int
	lock, err := s.Lock(t.Context(), ref, LockOptions{Timeout: time.Minute, Waiting: func(h Owner) {
		waitedFor = append(waitedFor, h.PID)
		must(t, owner.cmd.Process.Kill())
	}})
	must(t, err)
	must(t, lock.Release(t.Context()))
	if left := contents(t, s, locksDir+ref.String()); len(left) > 0 || !slices.Equal(waitedFor, []int{owner.cmd.Process.Pid}) {
		t.Errorf("waited for %v, and left %v", waitedFor, left)
	}
}

func testLocks(t *testing.T, url string) {
	ref, first, second := Ref{"locks", "plain"}, open(t, url), open(t, url)
	witnessed := func(l *Lock) bool { return l.witness != "" && claim{Witness: l.witness}.witnessed() }
	lock, err := first.Lock(t.Context(), ref, LockOptions{Engine: true})
	must(t, err)
	owners, err := second.Owners(t.Context(), ref)
	if err != nil || len(owners) != 1 || owners[0].PID != os.Getpid() || owners[0].Since.IsZero() {
		t.Fatalf("owners: %v, %v", owners, err)
	}
	var locked *LockedError
	_, err = second.Lock(t.Context(), ref, LockOptions{Timeout: 20 * time.Millisecond})
	if !errors.As(err, &locked) || !slices.Equal(locked.Owners, owners) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err = second.Lock(ctx, ref, LockOptions{Timeout: time.Hour, Waiting: func(Owner) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted: %v", err)
	}
	held := witnessed(lock)
	if must(t, lock.Release(ctx)); !held || witnessed(lock) {
		t.Errorf("the witness %q did not come and go with the lock", lock.witness)
	}
	_, err = second.Lock(t.Context(), ref, LockOptions{Engine: true})
	must(t, err)
	must(t, lock.Release(ctx))
	if got := len(contents(t, first, locksDir+ref.String())); got != 2 {
		t.Errorf("a second release left %d of the next owner's 2 objects", got)
	}
	must(t, first.Unlock(t.Context(), ref))
	if left := contents(t, first, locksDir+ref.String()); len(left) > 0 {
		t.Errorf("unlock left %v", left)
	}
}

func TestTwoThatCollideBothStepBackAndOneWins(t *testing.T) {
	s := open(t, tempURL(t))
	plain, rival, writes := s.objects, lockDirs(prod)[0]+"rival.json", 0
	hook(s, func(call, key string) error {
		if call == "remove" {
			return plain.remove(t.Context(), rival)
		}
		if call == "put" && strings.HasPrefix(key, locksDir) {
			if writes++; writes == 1 {
				return plain.put(t.Context(), rival, []byte(`{"pid":1,"hostname":"elsewhere"}`), unsynced)
			}
		}
		return nil
	})
	if _, err := s.Lock(t.Context(), prod, LockOptions{}); err != nil || writes != 2 {
		t.Errorf("%d tries: %v", writes, err)
	}
}

func TestOnlyALockProvedDeadClearsItself(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("these cases need a boot id")
	}
	ended := startContender(t, "sibling", tempURL(t)).cmd
	must(t, ended.Process.Kill())
	_ = ended.Wait()
	type edit = func(*claim)
	var (
		gone      = func(c *claim) { c.PID = ended.Process.Pid }
		stock     = func(c *claim) { c.Boot, c.Namespace, c.Start = "", "", "" }
		otherBoot = func(c *claim) { c.Boot = "other" }
		otherHost = func(c *claim) { c.Hostname = "elsewhere" }
		longAgo   = func(c *claim) { c.Timestamp = thisSystem().booted.Add(-time.Hour) }
	)
	for _, c := range []struct {
		name          string
		claims        [][]edit
		local, shared int // live owners in a folder, and in a bucket
	}{
		{"alive", [][]edit{{}}, 1, 1},
		{"dead", [][]edit{{gone}}, 0, 0},
		{"its pid is reused", [][]edit{{func(c *claim) { c.Start = "1" }}}, 0, 0},
		{"a container with this host's name", [][]edit{{gone, func(c *claim) { c.Namespace = "other" }}}, 1, 1},
		{"a machine with this host's name", [][]edit{{gone, otherBoot}}, 1, 1},
		{"restored from this machine's snapshot", [][]edit{{gone, otherHost}}, 1, 1},
		{"the same, and not renamed", [][]edit{{gone, func(c *claim) { c.Witness = filepath.Join(t.TempDir(), "elsewhere") }}}, 1, 1},
		{"before a reboot", [][]edit{{otherBoot, longAgo}}, 0, 1},
		{"another host", [][]edit{{gone, otherBoot, otherHost, longAgo}}, 1, 1},
		{"stock, alive", [][]edit{{stock}}, 1, 1},
		{"stock, dead", [][]edit{{stock, gone}}, 0, 1},
		{"stock, its pid is reused", [][]edit{{stock, longAgo}}, 0, 1},
		{"stock, another host", [][]edit{{stock, gone, otherHost}}, 1, 1},
		{"stock, dead with platc", [][]edit{{gone}, {stock, gone}}, 0, 0},
		{"stock, outliving platc", [][]edit{{gone}, {stock}}, 1, 1},
		{"unreadable", [][]edit{{func(c *claim) { *c = claim{} }}}, 1, 1},
	} {
		s := open(t, tempURL(t))
		for i, edits := range c.claims {
			held := ownClaim()
			for _, apply := range edits {
				apply(&held)
			}
			data, err := json.Marshal(held)
			must(t, errors.Join(err, s.objects.put(t.Context(), lockDirs(prod)[i]+"x.json", data, unsynced)))
		}
		local, err := s.Owners(t.Context(), prod)
		must(t, err)
		s.place, err = parsePlace("s3://bucket")
		must(t, err)
		shared, err := s.Owners(t.Context(), prod)
		if err != nil || len(local) != c.local || len(shared) != c.shared {
			t.Errorf("%s: %v in a folder and %v in a bucket, %v", c.name, local, shared, err)
		}
	}
}

func TestALockThatStockPulumiCancelledIsLost(t *testing.T) {
	s := open(t, tempURL(t))
	_, err := s.Lock(t.Context(), prod, LockOptions{Engine: true})
	must(t, err)
	must(t, os.RemoveAll(s.place.of(lockDirs(prod)[1])))
	if err := s.Write(t.Context(), prod, deployment("stale")); !errors.Is(err, ErrConflict) {
		t.Errorf("got %v", err)
	}
}
