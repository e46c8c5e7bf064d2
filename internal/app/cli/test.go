package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/platc/platc/internal/app/suite"
	"github.com/platc/platc/internal/app/view"
	"github.com/platc/platc/internal/app/view/report"
	"github.com/platc/platc/internal/app/workspace"
	"github.com/platc/platc/internal/model/diag"
)

func newTestCommand(a *app) *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "test [FILES]",
		Short: "Run the components' tests, on mock providers and without state or credentials",
		Long: `Runs tests/*.yaml, or the files and folders that are named. Each test orders components step by step, and says
what must change, in which order, and with what values. No command, lookup, wait or provider call really runs.`,
		Example: `  platc test
  platc test tests/database.yaml
  platc test --format junit > report.xml`,
		RunE: func(cmd *cobra.Command, args []string) error { return runTest(cmd.Context(), a, args, format) },
	}
	formatFlag(cmd, &format, "text", "junit")
	return cmd
}

func runTest(ctx context.Context, a *app, paths []string, format string) error {
	if _, err := a.open(workspace.Options{CheckOnly: true}); err != nil {
		return err
	}
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			paths[i] = filepath.Join(a.dir, path)
		}
	}
	tests, mistakes, err := a.platform.LoadTests(paths)
	if err != nil {
		return err
	}
	for _, test := range tests {
		_ = diag.Render(a.errOut, mistakes[test], test.Platform.Line, a.style(a.errOut).Color)
	}
	if len(mistakes) > 0 {
		return silent(exitUsage)
	}
	results, err := a.platform.Test(ctx, tests)
	if err != nil {
		return err
	}
	if format == "junit" {
		err = suite.WriteJUnit(a.out, results)
	} else {
		err = a.writeResults(results)
	}
	for _, result := range results {
		if err == nil && len(result.Failures()) > 0 {
			return silent(exitFailed)
		}
	}
	return written(err)
}

func (a *app) writeResults(results []*suite.Result) error {
	var text strings.Builder
	failed := 0
	for _, result := range results {
		test, failures := result.Test, result.Failures()
		if len(failures) == 0 {
			fmt.Fprintf(&text, "ok    %s (%s)\n", view.Escape(test.File), report.Count(len(test.Steps), "step"))
		} else {
			failed++
			fmt.Fprintf(&text, "FAIL  %s, %s\n", view.Escape(test.File), view.Escape(suite.StepName(test, len(result.Steps)-1)))
		}
		for _, what := range result.Unchecked {
			fmt.Fprintf(&text, "      unchecked: %s\n", view.Escape(what))
		}
		if len(failures) > 0 {
			_ = diag.Render(&text, failures, test.Platform.Line, a.style(a.out).Color)
			text.WriteString("\n")
		}
	}
	fmt.Fprintf(&text, "%d passed, %d failed.\n", len(results)-failed, failed)
	_, err := io.WriteString(a.out, text.String())
	return err
}
