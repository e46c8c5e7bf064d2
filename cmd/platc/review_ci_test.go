package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/platc/platc/internal/testing/testbed"
)

// workflowSteps gives the scripts of an example workflow by their ids.
func workflowSteps(t *testing.T, name string) map[string]string {
	t.Helper()
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ ID, Run string } }
	}
	text, err := os.ReadFile(filepath.Join(repo, "examples", "ci", "github", "workflows", name))
	if err == nil {
		err = yaml.Unmarshal(text, &workflow)
	}
	if err != nil {
		t.Fatal(err)
	}
	scripts := map[string]string{}
	for _, job := range workflow.Jobs {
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

func TestPullRequestWorkflowsApplyWhatTheyShowed(t *testing.T) {
	t.Parallel()
	s, temp := newSandbox(t), t.TempDir()
	planning, applying := workflowSteps(t, "plan.yml"), workflowSteps(t, "apply.yml")
	s.env = append(s.env, "RUNNER_TEMP="+temp, "STATE=success", "NUMBER=1", "GH_REPO=acme/platform")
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
	said := s.step(0, `cd "$RUNNER_TEMP/review"; gh() { if [ "$1" = pr ]; then cat "$5"; else echo "${8#description=}" > ../digest; fi; }`+"\n"+planning["comment"], head)
	if !strings.Contains(said, "user1/prod") || !strings.Contains(said, `"hello"`) || strings.Contains(said, "user2") {
		t.Errorf("the comment is\n%s", said)
	}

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
