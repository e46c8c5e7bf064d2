package control

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/platc/platc/backends/pulumi"
	"github.com/platc/platc/internal/app/suite"
	"github.com/platc/platc/internal/mocking"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/spec"
)

// testsFolder is where a platform keeps its tests.
const testsFolder = "tests"

// LoadTests reads the tests in these files and folders, or else those of the platform. The mistakes are by test.
func (p *Platform) LoadTests(paths []string) (tests []*spec.Test, mistakes map[*spec.Test]diag.List, err error) {
	w := p.Workspace
	if err := w.Settings().Err(); err != nil {
		return nil, nil, err
	}
	files, err := testFiles(paths, filepath.Join(w.Root, testsFolder))
	mistakes = map[*spec.Test]diag.List{}
	for _, file := range files {
		shown, err := filepath.Rel(w.Root, file)
		if err != nil {
			shown = file
		}
		test, problems := w.Platform.LoadTest(os.DirFS(filepath.Dir(file)), filepath.Base(file), filepath.ToSlash(shown))
		if tests = append(tests, test); problems.HasErrors() {
			mistakes[test] = problems
		}
	}
	return tests, mistakes, err
}

func testFiles(paths []string, usual string) (files []string, err error) {
	if len(paths) == 0 {
		if files = yamlIn(usual); len(files) == 0 {
			return nil, Usagef("there is no test in %s/; write one such as %[1]s/database.yaml, with `steps: [{components: [database]}]`", testsFolder)
		}
	}
	for _, path := range paths {
		whole, err := filepath.Abs(path)
		if err != nil {
			return nil, fmt.Errorf("finding %s: %w", path, err)
		}
		found := []string{whole}
		if info, err := os.Stat(whole); err != nil || info.IsDir() {
			found = yamlIn(whole)
		}
		if len(found) == 0 {
			return nil, Usagef("%s is neither a test nor a folder that has one", path)
		}
		files = append(files, found...)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// yamlIn leaves out hidden files, such as an editor's locks.
func yamlIn(folder string) (files []string) {
	entries, _ := os.ReadDir(folder) // The caller says that there is none.
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); (ext == ".yaml" || ext == ".yml") && entry.Name()[0] != '.' {
			files = append(files, filepath.Join(folder, entry.Name()))
		}
	}
	return files
}

// Test runs tests side by side, each on a stack of its own in memory.
func (p *Platform) Test(ctx context.Context, tests []*spec.Test) ([]*suite.Result, error) {
	results := make([]*suite.Result, len(tests))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, test := range tests {
		group.Go(func() (err error) {
			backend := p.backend.(*pulumi.Backend).Mocked(addr.Stack{User: test.User, Stage: test.Stage})
			defer backend.Close()
			results[i], err = suite.Run(ctx, p.Workspace, backend.(mocking.Backend), test)
			return err
		})
	}
	return results, group.Wait()
}
