package workspace

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
)

const codeBadRevision diag.Code = "bad-revision"

// ChangedSince keeps the stacks whose Program, or the policies or a chart or manifest of it, differs from the one at a git revision, and
// the stacks that read one that does, directly or not. A stack that has a mistake, or had one then, counts as changed.
func (w *Workspace) ChangedSince(ctx context.Context, revision string, stacks []addr.Stack) ([]addr.Stack, error) {
	scratch, err := os.MkdirTemp("", "platc-revision-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	root, edited, err := export(ctx, w.Root, revision, scratch)
	if err != nil {
		return nil, err
	}
	if !holdsPlatform(root) {
		return stacks, nil
	}
	options := w.options
	options.Orders = ""
	old, err := Open(root, options)
	if err != nil {
		return nil, err
	}
	defer old.Close()

	// The digests never leave this function, so any key lets them cover secrets.
	key := []byte(rand.Text())
	var same sync.Map
	bound, err := w.BindAll(ctx, stacks, func(now *compiler.Program) {
		if old.User(now.Stack.User) == nil {
			return
		}
		if then, _ := old.Bind(now.Stack); then != nil && then.KeyedDigest(key) == now.KeyedDigest(key) && then.SamePolicies(now) && !w.readsAny(now, edited) {
			same.Store(now.Stack, true)
		}
	})
	if err != nil {
		return nil, err
	}
	changed := map[addr.Stack]bool{}
	for _, s := range bound.Reads.Nodes() {
		if _, ok := same.Load(s); !ok {
			changed[s] = true
			maps.Copy(changed, bound.Reads.Descendants(s))
		}
	}
	return slices.DeleteFunc(slices.Clone(stacks), func(s addr.Stack) bool { return !changed[s] }), nil
}

// export writes dir as it was at the revision to a folder under scratch, which it gives. That folder is missing
// if dir was. Files come out as in a checkout, through git's filters, and the repository's own index is not touched.
// It also lists the files of the whole repository that have changed, come or gone since.
func export(ctx context.Context, dir, revision, scratch string) (root string, edited []string, err error) {
	git := func(stdin string, args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false"}, args...)...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
		cmd.Env = append(cmd.Environ(), "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
		out, err := cmd.Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			err = cmp.Or(ctx.Err(), fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(exit.Stderr)))
		}
		return strings.TrimSuffix(string(out), "\n"), err
	}
	prefix, err := git("", "rev-parse", "--show-prefix")
	if err != nil {
		return "", nil, cmp.Or(ctx.Err(), mistake(codeBadRevision, "run it in a git checkout, with git on PATH", "--changed-since: %v", err))
	}
	commit, err := git("", "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil || strings.Trim(commit, "0123456789abcdef") != "" {
		return "", nil, cmp.Or(ctx.Err(), mistake(codeBadRevision, "check its spelling; a shallow clone has to fetch it first", "--changed-since: git has no commit %q", revision))
	}
	tree := filepath.Join(scratch, "tree")
	var files string
	if _, err = git("", "read-tree", commit); err == nil {
		files, err = git("", "ls-files", "-z")
	}
	if err == nil {
		_, err = git(files, "checkout-index", "-z", "--stdin", "--prefix="+filepath.ToSlash(tree)+"/")
	}
	if err == nil {
		_, err = git("", "update-index", "-q", "--refresh")
	}
	if err == nil {
		files, err = git("", "ls-files", "-z", "--modified", "--others", "--exclude-standard", "--", ":/")
	}
	if err != nil {
		return "", nil, fmt.Errorf("reading the platform at %s: %w", revision, err)
	}
	for name := range strings.FieldsFuncSeq(files, func(r rune) bool { return r == 0 }) {
		edited = append(edited, filepath.Join(dir, filepath.FromSlash(name)))
	}
	return filepath.Join(tree, filepath.FromSlash(prefix)), edited, nil
}
