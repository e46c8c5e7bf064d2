package testbed

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"time"
)

const (
	// Generous, because a loaded machine must not fail a test. A server that
	// exits is noticed at once.
	startTimeout = 5 * time.Minute
	probeTimeout = 30 * time.Second
	stopTimeout  = 10 * time.Second
)

// A probe returns nil once a server is ready for use.
type probe func(context.Context) error

// command prepares a program to run in dir, without the caller's environment,
// which may hold real credentials and proxies.
func command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = append(Env(), "HOME="+dir, "TMPDIR="+dir, "PATH="+os.Getenv("PATH"))
	cmd.SysProcAttr = dieWithParent()
	return cmd
}

// serve starts cmd, waits until it is ready, and sends it stop when t ends.
func serve(t T, cmd *exec.Cmd, stop os.Signal, ready probe) {
	t.Helper()
	name := filepath.Base(cmd.Path)
	log, err := os.Create(filepath.Join(cmd.Dir, name+".log"))
	must(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log

	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The kernel ties the child to the thread that started it.
		runtime.LockOSThread()
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait() // the log says more than the exit status
	}()
	must(t, <-started)
	t.Cleanup(func() {
		_ = cmd.Process.Signal(stop) // it may be gone already
		select {
		case <-exited:
		case <-time.After(stopTimeout):
			_ = cmd.Process.Kill()
			<-exited
		}
	})

	if err := await(ready, exited); err != nil {
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("%s %v\n%s", name, err, output[max(0, len(output)-4000):])
	}
}

func await(ready probe, exited <-chan struct{}) error {
	deadline := time.After(startTimeout)
	for {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		err := ready(ctx)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-exited:
			return fmt.Errorf("exited before it was ready: %w", err)
		case <-deadline:
			return fmt.Errorf("was not ready after %s: %w", startTimeout, err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// answers is ready when url gives 200.
func answers(client *http.Client, url string, header http.Header) probe {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		request.Header, request.Close = header, true
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("GET %s: %s", url, response.Status)
		}
		return nil
	}
}

// dataDir is not t.TempDir, whose long name would not fit a socket's path and
// whose parent only its owner can enter.
func dataDir(t T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "testbed-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// freePort picks a port below the range that the kernel gives to outgoing
// connections, so that none takes it before the server does. The port 10000
// higher is free too, since SeaweedFS serves gRPC there.
func freePort(t T) string {
	t.Helper()
	for range 1000 {
		port := 10000 + rand.IntN(10000)
		if _, taken := given.LoadOrStore(port, true); !taken && isFree(port) && isFree(port+10000) {
			return strconv.Itoa(port)
		}
	}
	t.Fatalf("testbed: no free port on 127.0.0.1")
	return ""
}

// given holds the ports handed out, which may not be bound yet.
var given sync.Map

func isFree(port int) bool {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	return err == nil && listener.Close() == nil
}
