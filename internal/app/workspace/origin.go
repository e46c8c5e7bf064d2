package workspace

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"os/user"
	"path"
	"path/filepath"
	"strings"

	"github.com/platc/platc/internal/audit"
)

// services has, for each service of CI, the variables that name who started a run, and where that run can be seen.
var services = []struct{ marker, actor, run string }{
	{"GITHUB_ACTIONS", "$GITHUB_TRIGGERING_ACTOR", "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"},
	{"GITLAB_CI", "$GITLAB_USER_LOGIN", "$CI_JOB_URL"},
	{"BUILDKITE", "$BUILDKITE_BUILD_CREATOR_EMAIL", "$BUILDKITE_BUILD_URL"},
	{"CIRCLECI", "$CIRCLE_USERNAME", "$CIRCLE_BUILD_URL"},
	{"JENKINS_URL", "", "$BUILD_URL"},
}

// Origin adds to what the caller knows: who runs this command, where, and from which commit. What cannot be found out stays empty.
// savedPlan names a file, or is empty. That file does not make the checkout dirty.
func (w *Workspace) Origin(ctx context.Context, o audit.Origin, savedPlan string) audit.Origin {
	getenv := func(name string) string {
		text, _ := w.options.Env(name)
		return text
	}
	o.User, o.PID = "unknown", os.Getpid()
	o.Host, _ = os.Hostname()
	if account, err := user.Current(); err == nil {
		o.User = account.Username
	}
	o.Actor, o.Run = cmp.Or(o.Actor, getenv("PLATC_ACTOR")), getenv("PLATC_RUN")
	for _, service := range services {
		if getenv(service.marker) != "" {
			o.Actor, o.Run = cmp.Or(o.Actor, os.Expand(service.actor, getenv)), cmp.Or(o.Run, os.Expand(service.run, getenv))
		}
	}
	if o.Actor == "" {
		o.Actor = strings.TrimSpace(w.askGit(ctx, "config", "user.email"))
	}
	status := w.askGit(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=normal", "--", ":/", ":(exclude).platc")
	for line := range strings.SplitSeq(status, "\x00") {
		kind, rest, _ := strings.Cut(line, " ")
		switch commit, isCommit := strings.CutPrefix(line, "# branch.oid "); {
		case isCommit && commit != "(initial)":
			o.Commit = commit
		case kind == "" || kind == "#", kind == "?" && path.Base(rest) == filepath.Base(savedPlan):
		default:
			o.Dirty = true
		}
	}
	o.Commit = cmp.Or(o.Commit, getenv("PLATC_COMMIT"))
	o.Dirty = o.Commit != "" && (o.Dirty || w.options.Orders != "")
	return o
}

// askGit gives nothing where there is no git, or no checkout. It leaves the index alone.
func (w *Workspace) askGit(ctx context.Context, args ...string) string {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = w.Root
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return string(out)
}
