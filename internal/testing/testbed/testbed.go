// Package testbed starts real services on loopback for tests: a bucket, a
// database, an AWS emulator and a Kubernetes control plane. testbed/install
// provides the programs. Each service stops when its test ends.
package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
)

// T is the part of testing.TB that this package needs, so that testbed/up and
// the benchmarks can start the same services outside a test.
type T interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Env returns the variables that keep Pulumi and its providers off the network:
// no plugin downloads, update checks, metadata look-ups or telemetry.
func Env() []string {
	return []string{
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
		"PULUMI_SKIP_UPDATE_CHECK=true",
		"AWS_EC2_METADATA_DISABLED=true",
		"CHECKPOINT_DISABLE=1",
		"DO_NOT_TRACK=1",
	}
}

// Program returns the path of an installed program. Without it the test is
// skipped, or fails where CI or PLATC_TESTBED_REQUIRED=1 is set.
func Program(t T, name string) string {
	t.Helper()
	candidate := filepath.Join(binDir, name)
	if name == "chromium" {
		// It comes from the system's packages. Nothing else is taken from PATH,
		// where it could be any version.
		candidate = name
	}
	path, err := exec.LookPath(candidate)
	if err != nil {
		missing(t, name)
	}
	return path
}

// BinDir returns the folder of all installed programs, to put on PATH. Call
// Program as well for each one that the test needs.
func BinDir(t T) string {
	t.Helper()
	if _, err := os.Stat(binDir); err != nil {
		missing(t, "the testbed")
	}
	return binDir
}

// binDir is settled at start, before a test moves HOME or the cache folder.
var binDir = filepath.Join(cacheDir(), "bin")

// cacheDir must agree with testbed/install, hence not os.UserCacheDir.
func cacheDir() string {
	if dir := os.Getenv("PLATC_TESTBED"); dir != "" {
		return dir
	}
	if dir := os.Getenv("XDG_CACHE_HOME"); dir != "" {
		return filepath.Join(dir, "platc-testbed")
	}
	home, _ := os.UserHomeDir() // without a home, nothing is found installed
	return filepath.Join(home, ".cache", "platc-testbed")
}

func missing(t T, what string) {
	t.Helper()
	report := t.Skipf
	if os.Getenv("CI") != "" || os.Getenv("PLATC_TESTBED_REQUIRED") == "1" {
		report = t.Fatalf
	}
	report("%s is not installed: run testbed/install", what)
}

func must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("testbed: %v", err)
	}
}
