package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/platc/platc/internal/model/diag"
)

// checkout is a copy of the platform's repository as it was at a revision, with its submodules.
// Files come out through git's filters, and the repository's own index is not touched.
type checkout struct {
	// root is the copy of the platform's folder. It is missing if that was.
	root string
	// edited are the files and folders of the working tree that have changed, come or gone since, or may have.
	edited []string
	// links are the symbolic links of the revision, by their paths in the working tree.
	links []link
	// warnings name what is missing from the copy, because git cannot tell what it was.
	warnings diag.List

	// top is the repository's working tree, platform the platform's folder in it, and tree the copy of top.
	top, platform, tree string
	scratch             string
	repositories        int
}

// link is a symbolic link. Its target is empty unless it leads to something in the repository.
type link struct{ path, target string }

// checkOut writes the copy under scratch.
func checkOut(ctx context.Context, dir, revision, scratch string) (*checkout, error) {
	c := &checkout{scratch: scratch, tree: filepath.Join(scratch, "tree")}
	git := c.git(ctx, dir)
	top, err := git("", "rev-parse", "--show-toplevel")
	if err == nil {
		c.platform, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		c.top, err = filepath.EvalSymlinks(top)
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), mistake(codeBadRevision, "run it in a git checkout, with git on PATH", "--changed-since: %v", err))
	}
	commit, err := git("", "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil || strings.Trim(commit, "0123456789abcdef") != "" {
		return nil, cmp.Or(ctx.Err(), mistake(codeBadRevision, "check its spelling; a shallow clone has to fetch it first", "--changed-since: git has no commit %q", revision))
	}
	if err = c.export(ctx, c.top, commit); err == nil {
		err = c.relink()
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, fmt.Errorf("reading the platform at %s: %w", revision, err)
	}
	c.root = c.copyOf(c.platform)
	return c, nil
}

// rebase gives the path that is to `to` what path is to `from`. All are absolute, and the first two on one volume.
func rebase(path, from, to string) string {
	relative, _ := filepath.Rel(from, path)
	return filepath.Join(to, relative)
}

func (c *checkout) copyOf(path string) string { return rebase(path, c.top, c.tree) }

// git gives a function that runs git in dir, with an index of its own.
func (c *checkout) git(ctx context.Context, dir string) func(stdin string, args ...string) (string, error) {
	c.repositories++
	index := filepath.Join(c.scratch, fmt.Sprint("index-", c.repositories))
	return func(stdin string, args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false"}, args...)...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
		cmd.Env = append(cmd.Environ(), "GIT_INDEX_FILE="+index)
		out, err := cmd.Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			err = cmp.Or(ctx.Err(), fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(exit.Stderr)))
		}
		return strings.TrimSuffix(string(out), "\n"), err
	}
}

// The modes by which git's index tells what an entry is.
const (
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// export copies a commit of the repository or submodule in dir, and notes what has been edited there since.
func (c *checkout) export(ctx context.Context, dir, commit string) error {
	git := c.git(ctx, dir)
	var entries, changed string
	_, err := git("", "read-tree", commit)
	if err == nil {
		entries, err = git("", "ls-files", "-z", "--stage")
	}
	if err == nil {
		_, err = git("", "checkout-index", "--all", "--prefix="+filepath.ToSlash(c.copyOf(dir))+"/")
	}
	if err == nil {
		_, err = git("", "update-index", "-q", "--ignore-submodules", "--refresh")
	}
	if err == nil {
		changed, err = git("", "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	}
	if err != nil {
		return err
	}
	isEnd := func(r rune) bool { return r == 0 }
	for name := range strings.FieldsFuncSeq(changed, isEnd) {
		c.edited = append(c.edited, filepath.Join(dir, filepath.FromSlash(name)))
	}
	for entry := range strings.FieldsFuncSeq(entries, isEnd) {
		about, name, _ := strings.Cut(entry, "\t")
		path, fields := filepath.Join(dir, filepath.FromSlash(name)), strings.Fields(about)
		switch fields[0] {
		case modeLink:
			c.links = append(c.links, link{path: path})
		case modeSubmodule:
			c.edited = slices.DeleteFunc(c.edited, func(edited string) bool { return edited == path })
			// Run in a folder that holds no repository, git would answer for the one above it.
			if _, err := os.Lstat(filepath.Join(path, ".git")); err != nil || c.export(ctx, path, fields[1]) != nil {
				c.lacks(path, "is a submodule whose commit of that time is not here", "fetch the submodule with its history")
			}
		}
	}
	return nil
}

// lacks notes a path of which git cannot tell what it held.
func (c *checkout) lacks(path, what, help string) {
	c.edited = append(c.edited, path)
	if within(c.platform, path) {
		d := diag.Errorf(diag.Span{}, codeNoRevision, "--changed-since: %s %s, so each stack that uses it counts as changed",
			filepath.ToSlash(rebase(path, c.platform, "")), what).Helpf("%s", help)
		d.Warning = true
		c.warnings.Add(d)
	}
}

// relink keeps the copy's links inside the copy. Left alone, an absolute one would lead to the files of today.
func (c *checkout) relink() error {
	for i := range c.links {
		link := c.links[i].path
		target, err := os.Readlink(c.copyOf(link))
		if err != nil {
			continue // git has written it as a file, as it does without core.symlinks
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(link), target)
		}
		target = filepath.Clean(target)
		// It may come back into the repository by another name.
		if resolved, err := filepath.EvalSymlinks(target); err == nil && !within(c.top, target) {
			target = resolved
		}
		if err := os.Remove(c.copyOf(link)); err != nil {
			return err
		}
		switch info, err := os.Stat(link); {
		case within(c.top, target):
			if err == nil { // or else it may be a loop
				c.links[i].target = target
			}
			target = rebase(target, filepath.Dir(link), "")
		case err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0:
			// An installed program, such as a provider, belongs to the machine and to no revision.
		default:
			c.lacks(link, "is a link that leaves the repository", "make it a submodule, or pick the stacks with --changed, which needs no git")
			continue
		}
		if err := os.Symlink(target, c.copyOf(link)); err != nil {
			return err
		}
	}
	return nil
}
