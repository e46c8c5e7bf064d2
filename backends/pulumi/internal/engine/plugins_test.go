package engine

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func TestDownloadsAMissingPlugin(t *testing.T) {
	t.Setenv("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "false")
	t.Setenv("PULUMI_HOME", t.TempDir())
	const script = "#!/bin/sh\nexec " + fakePlugin + "\n"
	var release bytes.Buffer
	zipped := gzip.NewWriter(&release)
	files := tar.NewWriter(zipped)
	check(t, files.WriteHeader(&tar.Header{Name: "pulumi-resource-fetched", Mode: 0o755, Size: int64(len(script))}))
	_, err := files.Write([]byte(script))
	check(t, errors.Join(err, files.Close(), zipped.Close()))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, "-v1.0.0-") {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(release.Bytes())
	}))
	defer server.Close()
	using := func(version string) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			return ctx.RegisterResource("fetched:index:Thing", "a", nil, &thing{}, pulumi.Version(version), pulumi.PluginDownloadURL(server.URL))
		}
	}
	f := newFixture(t, embedded)
	mentions(t, f.Preview(t.Context(), Run{Program: using("9.9.9")}), "the provider fetched 9.9.9 is not installed, and its download failed")
	f.holds(f.apply(nil, using("1.0.0")), "a")
}

// gatedPlugin gives the id of the fake provider's process, once that has reached the gate of the program gated.
func (f *fixture) gatedPlugin() (pid int) {
	eventually(f.tb, "the plugin reaches its gate", func() bool {
		written, _ := os.ReadFile(filepath.Join(f.root, "running.reached"))
		pid, _ = strconv.Atoi(string(written))
		return pid != 0
	})
	return pid
}

func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), time.Minute)
	defer cancel()
	for !holds() {
		if ctx.Err() != nil {
			tb.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// alive does not count a process that has ended and waits to be reaped.
func alive(tb testing.TB, pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if !exists("/proc/self/stat") {
		tb.Skip("this system has no /proc")
	}
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}

func TestPluginsDieWithAKilledProcess(t *testing.T) {
	const variable = "ENGINE_TEST_ROOT"
	if root := os.Getenv(variable); root != "" {
		stack, err := New(Options{Root: root}).Open(t.Context(), Location{Project: "shop", Stack: "dev"})
		check(t, err)
		_, err = stack.Update(t.Context(), Run{Program: gated})
		t.Fatalf("the update ended by itself: %v", err)
	}
	f := newFixture(t, embedded)
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), variable+"="+f.root, "TMPDIR="+t.TempDir())
	check(t, victim.Start())
	t.Cleanup(func() { _ = victim.Process.Kill() })
	plugin := f.gatedPlugin()
	equal(t, "the plugin runs", alive(t, plugin), true)
	check(t, victim.Process.Kill())
	mentions(t, victim.Wait(), "killed")
	eventually(t, "the plugin is gone", func() bool { return !alive(t, plugin) })

	left, err := f.Load(t.Context())
	check(t, err)
	equal(t, "left", summary(left), "running(creating)")
}
