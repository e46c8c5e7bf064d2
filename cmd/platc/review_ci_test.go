package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/platc/platc/internal/testing/testbed"
)

type workflowJob struct {
	Environment string
	Minutes     int `yaml:"timeout-minutes"`
	Steps       []struct {
		ID, Run string
		Env     map[string]string
		With    struct {
			Role, Ref, Path string
			Seconds         int
		}
	}
}

func workflowJobs(t *testing.T, name string) map[string]workflowJob {
	t.Helper()
	var workflow struct{ Jobs map[string]workflowJob }
	text, err := os.ReadFile(filepath.Join(repo, "examples", "ci", "github", "workflows", name))
	if err == nil {
		err = yaml.Unmarshal(text, &workflow)
	}
	if err != nil {
		t.Fatal(err)
	}
	return workflow.Jobs
}

// workflowSteps gives the scripts of an example workflow by their ids.
func workflowSteps(t *testing.T, name string) map[string]string {
	t.Helper()
	scripts := map[string]string{}
	for _, job := range workflowJobs(t, name) {
		for _, step := range job.Steps {
			if strings.Contains(step.Run, "${{") {
				t.Errorf("%s pastes an expression into a script:\n%s", name, step.Run)
			}
			scripts[step.ID] = step.Run
		}
	}
	return scripts
}

// step runs a script as a runner does, and ends the test unless it exits with the code.
func (s *sandbox) step(code int, script string, env ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "bash", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = s.dir, slices.Concat(env, s.env)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || script == "" {
		s.t.Fatalf("%v, want exit code %d from\n%s\n%s", err, code, script, output)
	}
	return string(output)
}

func TestWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	s, actionlint := newSandbox(t), "ACTIONLINT="+testbed.Program(t, "actionlint")
	s.example("ci")
	s.step(0, `git init -q && mv github .github && "$ACTIONLINT"`, actionlint)
	s.step(1, `sed -i.old s/inputs.stacks/inputs.stack/ .github/workflows/wave.yml && "$ACTIONLINT"`, actionlint)
}

func TestWorkflowsKeepCredentialsToMainAndInDate(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"apply.yml", "catalog.yml", "drift.yml", "plan.yml", "wave.yml"} {
		for name, job := range workflowJobs(t, file) {
			if last := job.Steps[len(job.Steps)-1]; name == "apply" && last.With.Path != ".platc/rescue" {
				t.Errorf("%s: %s drops the results that its store did not take", file, name)
			}
			for _, step := range job.Steps {
				if (step.With.Role != "" || step.Env["PULUMI_CONFIG_PASSPHRASE"] != "") && job.Environment == "" {
					t.Errorf("%s: %s has credentials, and no environment to limit its branch", file, name)
				}
				if step.With.Role != "" && (job.Minutes == 0 || job.Minutes*60 >= cmp.Or(step.With.Seconds, 3600)) {
					t.Errorf("%s: %s may outlast its role", file, name)
				}
				if step.With.Ref != "" {
					t.Errorf("%s: %s checks out a ref of its own, which the action may refuse for a fork", file, name)
				}
			}
		}
	}
}

const workflowPlatform = `name: acme
stages: [dev, prod]
components:
  note:
    params:
      text: {type: string, default: hello}
    resources:
      file:
        type: platc:File
        properties: {path: "out/${user}-${stage}", content: "${params.text}"}
`

// fakeGitHub prints a comment, and keeps a status in $RUNNER_TEMP.
const fakeGitHub = `
gh() { if [ "$1" = pr ]; then cat "$5"; else echo "${6#state=}" > "$RUNNER_TEMP/state"; echo "${8#description=}" > "$RUNNER_TEMP/digest"; fi; }
`

func TestPullRequestWorkflowAnswersWithoutAPlan(t *testing.T) {
	t.Parallel()
	s, temp, planning := newSandbox(t), t.TempDir(), workflowSteps(t, "plan.yml")
	s.env = append(s.env, "RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+filepath.Join(temp, "output"), "NUMBER=1", "GH_REPO=acme/platform")
	s.write("platform.yaml", workflowPlatform)
	s.write("users/user1.yaml", "components: []\n")
	s.step(0, `git init -q -b main && git config user.name tester && git config user.email tester@example.com
		git add . && git commit -qm base && git remote add origin .
		git switch -qc catalog && echo '# a note' >> platform.yaml && git commit -qam catalog
		git switch -qc typo main && echo 'components: [nose] # <img src=x>' > users/user1.yaml && git commit -qam typo
		git switch -q main`)

	s.step(0, planning["orders"], "HEAD_SHA=catalog")
	s.step(0, `grep -x edited=false "$GITHUB_OUTPUT"`)
	said := s.step(0, fakeGitHub+planning["comment"]+`cat "$RUNNER_TEMP/state"`, "EDITED=false", "STATE=success")
	if said != "success\n" {
		t.Errorf("a pull request without orders got\n%s", said)
	}

	s.step(0, planning["orders"], "HEAD_SHA=typo")
	s.step(3, planning["plan"])
	s.step(0, planning["review"])
	said = s.step(0, `cd "$RUNNER_TEMP/review"`+fakeGitHub+planning["comment"], "EDITED=true", "STATE=failure")
	if !strings.Contains(said, "\n    ") || !strings.Contains(said, "did you mean `note`") || !regexp.MustCompile(`(?m)^    .*<img`).MatchString(said) {
		t.Errorf("a mistake got\n%s", said)
	}
	s.step(0, `grep -x failure "$RUNNER_TEMP/state"`)
}

// A runner signals only the process that it has started.
func TestCancelledWorkflowFreesItsLock(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"apply.yml", "wave.yml"} {
		s := newSandbox(t)
		s.write("platform.yaml", `name: acme
stages: [dev]
components:
  slow: {resources: {step: {type: "platc:Command", properties: {create: "touch started; until test -e go-on; do sleep 0.1; done"}}}}
`)
		s.write("step.sh", workflowSteps(t, file)["apply"]+"\n")
		s.step(0, `git init -q && git -c user.name=tester -c user.email=tester@example.com commit -q --allow-empty -m base
			mkdir users && echo 'components: [slow]' > users/a.yaml
			platc plan --out shard-1.json && sed -n 's/^  "digest": "\(.*\)",$/\1/p' shard-1.json > digest`)
		s.step(0, `set -m; bash -e step.sh > log 2>&1 &
			until test -e started; do kill -0 $!; sleep 0.1; done
			kill -INT $!
			for try in $(seq 600); do grep -q Interrupted log || sleep 0.1; done
			touch go-on; wait $! || true
			grep Interrupted log && platc apply a --yes`, "RUNNER_TEMP=.", "BEFORE=HEAD", "SHARD=1")
	}
}

func TestDriftWorkflowShowsWhatChanged(t *testing.T) {
	t.Parallel()
	s, drift := newSandbox(t), workflowSteps(t, "drift.yml")["drift"]
	s.write("platform.yaml", workflowPlatform+"users: {a: {components: [note]}}\n")
	s.env = append(s.env, "GITHUB_STEP_SUMMARY=summary.md")
	s.step(0, "platc apply a --yes")
	s.step(0, drift)
	s.write("out/a-prod", "edited by hand")
	s.step(2, drift)
	s.step(0, "grep 'edited by hand' summary.md")
}

func TestPullRequestWorkflowsApplyWhatTheyShowed(t *testing.T) {
	t.Parallel()
	s, temp := newSandbox(t), t.TempDir()
	planning, applying := workflowSteps(t, "plan.yml"), workflowSteps(t, "apply.yml")
	s.env = append(s.env, "RUNNER_TEMP="+temp, "STATE=success", "EDITED=true", "GITHUB_OUTPUT="+filepath.Join(temp, "output"), "NUMBER=1", "GH_REPO=acme/platform")
	s.write("platform.yaml", workflowPlatform)
	s.write(".gitignore", ".platc\nout\n")
	s.write("users/user1.yaml", "components: []\n")
	// The pull request also edits the platform, and main moves on while it is open.
	s.step(0, `git init -q -b main && git config user.name tester && git config user.email tester@example.com
		git add . && git commit -qm base && git remote add origin .
		git switch -qc order && echo 'components: [note]' > users/user1.yaml && git commit -qam order
		git switch -qc overreach && sed -i.old s/hello/smuggled/ platform.yaml && rm platform.yaml.old && git commit -qam overreach
		git switch -q main && echo 'components: [note]' > users/user2.yaml && git add . && git commit -qm other`)
	head := "HEAD_SHA=" + strings.TrimSpace(s.step(0, "git rev-parse overreach"))

	s.step(0, planning["orders"], head)
	s.step(0, planning["plan"])
	s.step(0, planning["review"])
	said := s.step(0, `cd "$RUNNER_TEMP/review"`+fakeGitHub+planning["comment"], head)
	if !strings.Contains(said, "user1/prod") || !strings.Contains(said, `"hello"`) || strings.Contains(said, "user2") {
		t.Errorf("the comment is\n%s", said)
	}

	s.env = append(s.env, "BEFORE="+strings.TrimSpace(s.step(0, "git rev-parse main")))
	s.step(0, "git merge -q --no-edit overreach")
	s.step(4, applying["apply"])
	s.step(0, "test ! -e out && git reset -q --hard HEAD~1 && git merge -q --no-edit order")
	s.step(0, applying["apply"])
	if made := s.step(0, "ls out"); made != "user1-dev\nuser1-prod\n" {
		t.Errorf("the apply made\n%s", made)
	}
}

func TestWaveWorkflowAppliesEachShard(t *testing.T) {
	t.Parallel()
	s, wave := newSandbox(t), workflowSteps(t, "wave.yml")
	s.write("platform.yaml", workflowPlatform+"users: {a: {components: [note]}, b: {components: [note]}}\n")
	s.env = append(s.env, "STACKS=*/dev", "SHARDS=3", "GITHUB_STEP_SUMMARY=summary.md")
	onEachShard := func(script string) {
		for shard := range 3 { // one of them is empty
			s.step(0, script, "SHARD="+strconv.Itoa(shard+1))
		}
	}
	onEachShard(wave["plan"])
	s.step(0, wave["review"])
	s.step(0, "grep 'same change in 2 stacks' summary.md")
	onEachShard(wave["apply"])
	if made := s.step(0, "ls out"); made != "a-dev\nb-dev\n" {
		t.Errorf("the wave made\n%s", made)
	}
}

func TestCatalogWorkflowFindsABrokenComponent(t *testing.T) {
	t.Parallel()
	s, catalog := newSandbox(t), workflowSteps(t, "catalog.yml")
	s.write("platform.yaml", workflowPlatform)
	s.write("tests/note.yaml", "stage: dev\nsteps:\n  - components: [note]\n    expect: {changes: {note.file: create}}\n")
	s.step(0, catalog["check"])
	s.step(0, catalog["test"])
	s.write("platform.yaml", strings.Replace(workflowPlatform, "      file:", "      renamed:", 1))
	s.step(1, catalog["test"])
	s.write("platform.yaml", strings.Replace(workflowPlatform, "${params.text}", "${params.text + 1}", 1))
	s.step(3, catalog["check"])
}
