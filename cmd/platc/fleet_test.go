//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/platc/platc/internal/testing/testbed"
)

// With TRAP set, one prod stack hangs before it makes its object, and another after.
const trappedComponent = `
resources:
  object:
    type: platc:Command
    properties:
      create: |
        test "$STAGE" = prod || TRAP=
        if [ -n "$TRAP" ] && mkdir "$TRAP/before"; then exec sleep 3600; fi
        echo "$OWNER/$STAGE" >>made
        if [ -n "$TRAP" ] && mkdir "$TRAP/after"; then exec sleep 3600; fi
      environment: {OWNER: "${user}", STAGE: "${stage}"}
`

// PLATC_FLEET_STACKS=200 runs it at full size.
func TestShardsSurviveAKill(t *testing.T) {
	t.Parallel()
	stacks := 24
	if n, err := strconv.Atoi(os.Getenv("PLATC_FLEET_STACKS")); err == nil {
		stacks = n
	}
	url, credentials := testbed.S3(t)
	s := newSandbox(t)
	s.env = append(append(s.env, credentials...), "PULUMI_CONFIG_PASSPHRASE=open sesame")
	s.write("platform.yaml", fmt.Sprintf("name: fleet\nstages: [dev, prod]\nstate: %q\nsecretsProvider: passphrase\n", url))
	s.write("components/app.yaml", trappedComponent)
	var want []string
	for i := range stacks / 2 {
		s.write(fmt.Sprintf("users/user%d.yaml", i), "components: [app]\n")
		want = append(want, fmt.Sprintf("user%d/dev", i), fmt.Sprintf("user%d/prod", i))
	}

	shard := func(i int) []string {
		return []string{"apply", "*/*", "--yes", "--jobs", "2", "--shard", fmt.Sprintf("%d/4", i+1)}
	}
	trap := t.TempDir()
	var running [4]*exec.Cmd
	var logs [4]bytes.Buffer
	for i := range running {
		running[i] = s.command(shard(i)...)
		running[i].Stderr, running[i].WaitDelay = &logs[i], time.Minute
		if i == 0 {
			running[i].Env = append(slices.Clip(s.env), "TRAP="+trap)
		}
		if err := running[i].Start(); err != nil {
			t.Fatal(err)
		}
	}
	// Both of the shard's jobs then hang, so nothing of it is under way when it dies.
	trapped := appears(filepath.Join(trap, "after"))
	_ = running[0].Process.Kill()
	for i, cmd := range running {
		if err := cmd.Wait(); i == 0 && !trapped || i > 0 && err != nil {
			t.Fatalf("shard %d: %v\n%s", i+1, err, &logs[i])
		}
	}

	// Its other stacks go ahead, and the two ask for recover.
	if _, stderr := s.exits(5, shard(0)...); strings.Count(stderr, "platc recover") != 2 {
		t.Fatalf("want two stacks to recover:\n%s", stderr)
	}
	var settled []string
	for _, stack := range fleetStatus(s) {
		for _, open := range stack.Unfinished {
			how := []string{"--retry", open.Address}
			if slices.Contains(madeObjects(s), stack.Stack) {
				how = []string{"--adopt", open.Address + "="}
			}
			s.exits(0, append([]string{"recover", stack.Stack}, how...)...)
			settled = append(settled, how[0])
		}
	}
	if slices.Sort(settled); !slices.Equal(settled, []string{"--adopt", "--retry"}) {
		t.Errorf("settled with %q, want one of each", settled)
	}
	s.exits(0, shard(0)...)

	made := madeObjects(s)
	for i := 0; i < len(want); i += 2 {
		if slices.Index(made, want[i]) > slices.Index(made, want[i+1]) {
			t.Errorf("%s was applied before %s", want[i+1], want[i])
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(made)), slices.Sorted(slices.Values(want))) {
		t.Errorf("made %q, want each of %d stacks once", made, len(want))
	}
	for _, stack := range fleetStatus(s) {
		if !stack.Complete || stack.Resources != 1 || len(stack.Locks)+len(stack.Unfinished) > 0 {
			t.Errorf("the status is %+v", stack)
		}
	}
	s.exits(0, "plan", "--exit-code")
}

// appears waits for a file. Its limit only ends a test that has failed.
func appears(file string) bool {
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(file); err == nil {
			return true
		}
	}
	return false
}

type fleetStack struct {
	Stack      string
	Complete   bool
	Resources  int
	Locks      []struct{ PID int }
	Unfinished []struct{ Address string }
}

func fleetStatus(s *sandbox) []fleetStack {
	var status struct{ Stacks []fleetStack }
	stdout, _ := s.exits(0, "status", "--format", "json")
	if err := json.Unmarshal([]byte(stdout), &status); err != nil || len(status.Stacks) == 0 {
		s.t.Fatalf("%v\n%s", err, stdout)
	}
	return status.Stacks
}

func madeObjects(s *sandbox) []string {
	made, err := os.ReadFile(filepath.Join(s.dir, "made"))
	if err != nil {
		s.t.Fatal(err)
	}
	return strings.Fields(string(made))
}

func TestApplyOutlivesItsReader(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.example("shared-cluster")
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	_ = reader.Close()
	cmd := s.command("apply", "*/prod", "--yes")
	cmd.Stdout, cmd.Stderr = writer, writer
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
	s.exits(0, "plan", "*/prod", "--exit-code")
}

// BenchmarkCheck has three stages for each user, and in each stack 10 components of 10 resources.
func BenchmarkCheck(b *testing.B) {
	for _, users := range []int{100, 1000} {
		b.Run(fmt.Sprintf("users=%d", users), func(b *testing.B) {
			s := newSandbox(b)
			s.write("platform.yaml", "name: fleet\nstages: [dev, qa, prod]\nvars: {domain: acme.example}\n")
			var orders strings.Builder
			for c := range 10 {
				s.write(fmt.Sprintf("components/part%d.yaml", c), chainedComponent(c))
				fmt.Fprintf(&orders, "  - part%d: {size: SIZE}\n", c)
			}
			for u := range users {
				s.write(fmt.Sprintf("users/user%d.yaml", u), "components:\n"+strings.ReplaceAll(orders.String(), "SIZE", strconv.Itoa(u+1)))
			}
			var peak int64
			var cpu time.Duration
			for b.Loop() {
				cmd := s.command("check")
				if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), fmt.Sprint(3*users, " stacks")) {
					b.Fatalf("%v\n%s", err, out)
				}
				peak = max(peak, int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)) //nolint:unconvert // it has 32 bits on some systems
				cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			if runtime.GOOS != "darwin" {
				peak *= 1024
			}
			b.ReportMetric(float64(peak)/1e6, "peak-MB")
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}

// chainedComponent has each resource read the one before it, and the first read the component before it.
func chainedComponent(index int) string {
	text := "params:\n  size: {type: integer, minimum: 1}\noutputs:\n  last: ${resources.r9.stdout}\nresources:\n"
	before := "stage"
	if index > 0 {
		before = fmt.Sprintf("components.part%d.last", index-1)
	}
	for r := range 10 {
		text += fmt.Sprintf(`  r%d:
    type: platc:Command
    properties:
      create: echo "$HOST"
      environment: {HOST: "r%[1]d.${user}.${vars.domain}", SIZE: "${params.size}", BEFORE: "${%s}"}
`, r, before)
		before = fmt.Sprintf("resources.r%d.stdout", r)
	}
	return text
}
