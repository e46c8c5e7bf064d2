//go:build linux

package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/platc/platc/internal/testing/testbed"
)

// kill ends the apply and all its children as a power cut would: they are frozen first, so that none
// sees another die. It is false if the apply had ended.
func (b *backgroundApply) kill() bool {
	if b.Process.Signal(syscall.SIGSTOP) != nil {
		return false
	}
	frozen := map[int]bool{}
	for seen := -1; seen < len(frozen); {
		seen = len(frozen)
		for _, pid := range testbed.Family(b.Process.Pid) {
			_ = syscall.Kill(pid, syscall.SIGSTOP) // it may have ended
			frozen[pid] = true
		}
	}
	for _, pid := range slices.Backward(slices.Sorted(maps.Keys(frozen))) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	return b.code() == -1
}

// TestCrash kills applies at seeded points. PLATC_FAULT_CASES sets how many, over both stores,
// and PLATC_FAULT_SEED picks other points. With -v it says where the kills fell.
func TestCrash(t *testing.T) {
	t.Parallel()
	const killsOfOneStack = 10
	cases, err1 := strconv.Atoi(cmp.Or(os.Getenv("PLATC_FAULT_CASES"), "10"))
	seed, err2 := strconv.ParseUint(cmp.Or(os.Getenv("PLATC_FAULT_SEED"), "1"), 10, 64)
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	for stream, kind := range []string{"files", "s3"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			store, keys, tally := startStore(t, kind), t.TempDir(), newTally(t)
			for done, all := 0, (cases+1)/2; done < all; done += killsOfOneStack {
				t.Run(fmt.Sprint("from ", done), func(t *testing.T) {
					// A parallel subtest queues behind all other tests, and an idle S3 server starts to spin after some minutes.
					if all > killsOfOneStack {
						t.Parallel()
					}
					random := rand.New(rand.NewPCG(seed, uint64(2*done+stream)))
					m := newMachine(t, store, fmt.Sprint("u", done))
					if kind == "files" {
						m.keys = keys
					}
					m.survive(random, min(killsOfOneStack, all-done), tally)
				})
			}
		})
	}
}

// survive takes the VM through changes whose applies are killed. After a kill the change is finished or taken
// back, and now and then that apply is killed too.
func (m *machine) survive(random *rand.Rand, kills int, counts *tally) {
	settled, order := firstOrder, firstOrder
	m.apply(order)
	for round := 2; kills > 0; round++ {
		order = machineOrder{slices.Concat(order.disks[:1], order.disks[min(len(order.disks), 2+random.IntN(2)):]), order.release}
		for i := range 1 + random.IntN(2) {
			order.disks = append(order.disks, fmt.Sprint("d", round, "-", i))
		}
		if random.IntN(3) > 0 {
			order.release = round
		}
		// Each operation logs two lines. The power changes twice, and the boot order once.
		lines := 2 * (3 + len(settled.disks) + len(order.disks) + 6*min(1, order.release-settled.release))
		for _, disk := range order.disks {
			if slices.Contains(settled.disks, disk) {
				lines -= 4
			}
		}
		before, s := m.objects(), m.checkout(order)
		if !m.crash(s, random.IntN(lines+1), random, counts) {
			counts.add("the apply ended first, which is not counted")
			settled = order
			continue
		}
		kills--
		if random.IntN(4) == 0 {
			order = settled
			counts.add("then: the change was taken back")
		}
		s = m.checkout(order)
		flags := m.recover(s, before)
		if before = m.objects(); random.IntN(5) == 0 && m.crash(s, 1+random.IntN(4), random, nil) {
			counts.add("then: the next apply was killed too")
			s = m.checkout(order)
			flags = append(flags, m.recover(s, before)...)
		}
		for _, flag := range []string{"--retry", "--adopt"} {
			if slices.Contains(flags, flag) {
				counts.add("then: recover " + flag)
			}
		}
		m.converge(s, order)
		settled = order
	}
	m.checkout(order).exits(0, "destroy", m.stack, "--yes")
	m.expectNothingLeft()
}

// crash kills an apply a moment after the hypervisor has logged so many lines.
func (m *machine) crash(s *sandbox, lines int, random *rand.Rand, counts *tally) bool {
	m.t.Helper()
	// Most delays stay within an operation, and some reach the writes between two phases.
	delay := time.Duration(random.ExpFloat64() * float64(10*time.Millisecond))
	if lines == 0 {
		delay *= 30
	}
	m.clearLog()
	b := m.start(s)
	if b.until(func() bool { return len(m.log()) >= lines }) {
		time.Sleep(delay)
	}
	// On a busy machine, finding the children takes long enough for any operation to have its effect.
	frozen := filepath.Join(m.site, "frozen")
	m.must(os.WriteFile(frozen, nil, 0o644))
	killed, log := b.kill(), m.log()
	m.must(os.Remove(frozen))
	if !killed && b.code() != 0 || strings.Contains(strings.Join(log, " "), "refused") {
		m.t.Fatalf("the apply failed by itself:\n%s\n%s", &b.output, strings.Join(log, "\n"))
	}
	if !killed {
		return false
	}
	last := "the start"
	if len(log) > 0 {
		last, _, _ = strings.Cut(log[len(log)-1], "[")
	}
	counts.add("killed")
	counts.add("killed after: " + last)
	if !m.running() {
		counts.add("killed while the VM was stopped")
	}
	return true
}

func TestRecoverSettlesACreateInDoubt(t *testing.T) {
	t.Parallel()
	const address = "vm.disks[logs]"
	for _, how := range []string{"adopt", "retry"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, startStore(t, "files"), "u")
			m.apply(firstOrder)
			order := machineOrder{secondOrder.disks, firstOrder.release}
			b, release := m.startHeld(m.checkout(order), "create disks[logs]")
			b.kill()
			release()
			objects := m.objects()
			id := objects[slices.IndexFunc(objects, func(id string) bool { return strings.HasPrefix(id, "disks[logs]") })]

			s := m.checkout(order)
			status, _ := s.exits(0, "status")
			m.expectText(status, "needs recover", address+" may or may not have been created", "vm.power may still be in its `during` state", "--retry", "--adopt")
			s.exits(2, "plan", "--exit-code")
			s.exits(0, "recover", m.stack)
			for _, command := range []string{"apply", "destroy"} {
				_, refusal := s.exits(4, command, m.stack, "--yes")
				m.expectText(refusal, address, "platc recover")
			}
			_, mistake := s.exits(3, "recover", m.stack, "--retry", "vm.domain")
			m.expectText(mistake, "vm.domain has no create to settle", address)
			if !slices.Equal(m.objects(), objects) {
				t.Fatalf("a refused command changed %v to %v", objects, m.objects())
			}

			if how == "adopt" {
				s.exits(0, "recover", m.stack, "--adopt", address+"="+id)
			} else {
				m.must(os.Remove(filepath.Join(m.site, "objects", id)))
				s.exits(0, "recover", m.stack, "--retry", address)
			}
			m.converge(s, order)
			if kept := slices.Contains(m.objects(), id); kept != (how == "adopt") {
				t.Errorf("%s is still there: %v", id, kept)
			}
		})
	}
}

func TestTakingBackAnInterruptedCommand(t *testing.T) {
	t.Parallel()
	for _, operation := range []string{"detach disks[data]", "delete port", "boot boot-order"} {
		t.Run(operation, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, startStore(t, "files"), "u")
			m.keys = t.TempDir()
			m.apply(firstOrder)
			before := m.objects()
			b, release := m.startHeld(m.checkout(secondOrder), operation)
			b.kill()
			release()
			s := m.checkout(firstOrder)
			m.recover(s, before)
			m.converge(s, firstOrder)
		})
	}
}

// platc outlives its children when memory runs out, or when a service manager signals them all.
func TestAnApplyOutlivesItsCommands(t *testing.T) {
	t.Parallel()
	for _, operation := range []string{"detach disks[data]", "create disks[logs]"} {
		t.Run(operation, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, startStore(t, "files"), "u")
			m.keys = t.TempDir()
			m.apply(firstOrder)
			before, order := m.objects(), machineOrder{secondOrder.disks, firstOrder.release}
			b, release := m.startHeld(m.checkout(order), operation)
			for _, pid := range testbed.Family(b.Process.Pid)[1:] {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
			}
			if b.code() != 1 || !m.running() {
				t.Fatalf("exit code %d, or the VM was not put back:\n%s", b.code(), &b.output)
			}
			release()
			s := m.checkout(order)
			status, _ := s.exits(0, "status")
			m.expectText(status, "vm."+strings.Fields(operation)[1]+" may or may not")
			m.recover(s, before)
			m.converge(s, order)
		})
	}
}

// Pulumi knows no journal, so `platc pulumi` must fold one in before it hands the stack over.
func TestPulumiCommandSeesALeftoverJournal(t *testing.T) {
	t.Parallel()
	m := newMachine(t, startStore(t, "files"), "u")
	b, release := m.startHeld(m.checkout(firstOrder), "boot boot-order")
	b.kill()
	release()
	export, _ := m.checkout(firstOrder).exits(0, "pulumi", m.stack, "--", "stack", "export")
	m.expectText(export, append(m.objects(), "pending_operations")...)
}

// smallDisk mounts a megabyte in a namespace of its own, and gives the way there from this one.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	keeper := exec.CommandContext(t.Context(), "sh", "-c", `mount -t tmpfs -o size=1m tmpfs "$0" && echo mounted && read -r _`, dir)
	keeper.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	_, err1 := keeper.StdinPipe()
	said, err2 := keeper.StdoutPipe()
	err := errors.Join(err1, err2, keeper.Start())
	if err == nil {
		t.Cleanup(func() { _ = keeper.Wait() })
		_, err = bufio.NewReader(said).ReadString('\n')
	}
	if err != nil {
		t.Skipf("this system lets no user mount a tmpfs: %v", err)
	}
	return fmt.Sprintf("/proc/%d/root%s", keeper.Process.Pid, dir)
}

func TestFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	for _, operation := range []string{"stopped power", "detach disks[data]", "create image", "running power"} {
		t.Run(operation, func(t *testing.T) {
			t.Parallel()
			disk := smallDisk(t)
			m := newMachine(t, stateStore{url: "file://" + disk}, "u")
			m.apply(firstOrder)
			before := m.objects()
			b, release := m.startHeld(m.checkout(secondOrder), operation)
			filler := filepath.Join(disk, "filler")
			if err := os.WriteFile(filler, make([]byte, 1<<20), 0o644); !errors.Is(err, syscall.ENOSPC) {
				t.Fatalf("the disk did not fill: %v", err)
			}
			release()
			if b.code() != 1 {
				t.Fatalf("exit code %d, want 1:\n%s", b.code(), &b.output)
			}
			m.expectText(b.output.String(), "no space left on device")
			if m.running() && operation != "running power" {
				t.Error("the VM was started again, though that could not be recorded")
			}

			m.must(os.Remove(filler))
			s := m.checkout(secondOrder)
			m.recover(s, before)
			m.converge(s, secondOrder)
		})
	}
}

func TestLostBucketLosesNothing(t *testing.T) {
	t.Parallel()
	direct := startStore(t, "s3")
	address, _ := url.Parse(direct.url)
	endpoint, _ := url.Parse(address.Query().Get("endpoint"))
	for i, writes := range []int64{5, 14, 19, 34} {
		t.Run(fmt.Sprint("at write ", writes), func(t *testing.T) {
			m := newMachine(t, direct, fmt.Sprint("u", i))
			m.apply(firstOrder)
			before := m.objects()

			// The last write gets through, but is answered as all later requests are.
			var left atomic.Int64
			left.Store(writes)
			proxy := httputil.NewSingleHostReverseProxy(endpoint)
			front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case left.Load() <= 0:
					_, _ = io.Copy(io.Discard, r.Body)
				case r.Method == http.MethodPut && left.Add(-1) <= 0:
					proxy.ServeHTTP(httptest.NewRecorder(), r)
				default:
					proxy.ServeHTTP(w, r)
					return
				}
				http.Error(w, "<Error><Code>NoSuchBucket</Code></Error>", http.StatusNotFound)
			}))
			defer front.Close()
			m.store.url = strings.Replace(direct.url, endpoint.String(), front.URL, 1)
			_, complaint := m.checkout(secondOrder).exits(1, "apply", m.stack, "--yes")
			m.expectText(complaint, "NoSuchBucket")

			m.store = direct
			s := m.checkout(secondOrder)
			m.recover(s, before)
			m.converge(s, secondOrder)
		})
	}
}
