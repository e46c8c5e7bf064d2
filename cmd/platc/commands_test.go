package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/platc/platc/internal/testing/testbed"
)

// scriptCommands are described at the top of main_test.go.
var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	"exits":   scriptCommand(2, "CODE PROGRAM ARG…", scriptExits),
	"example": scriptCommand(1, "NAME", func(ts *testscript.TestScript, args []string) { ts.Check(copyExample(args[0], ts.MkAbs("."))) }),
	"ordered": scriptCommand(3, "FILE REGEX REGEX…", scriptOrdered),
	"capture": scriptCommand(2, "VAR REGEX [FILE]", scriptCapture),
	"replace": scriptCommand(3, "FILE OLD NEW", scriptReplace),
	"await":   scriptCommand(1, "FILE [REGEX]", scriptAwait),
	"absent":  scriptCommand(2, "TEXT PATH…", scriptAbsent),
	"service": scriptCommand(1, "aws|cloud|kubernetes|s3|postgres", scriptService),
	"cloud":   scriptCommand(1, "stacks|writes|transfer|untag", scriptCloud),
	"program": scriptCommand(1, "NAME [VAR]", scriptProgram),
	"json":    scriptJSON,
}

func scriptCommand(fewest int, usage string, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < fewest {
			ts.Fatalf("this command takes %s, and no !", usage)
		}
		run(ts, args)
	}
}

func scriptPattern(ts *testscript.TestScript, text string) *regexp.Regexp {
	pattern, err := regexp.Compile("(?m)" + text)
	ts.Check(err)
	return pattern
}

func scriptExits(ts *testscript.TestScript, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func scriptOrdered(ts *testscript.TestScript, args []string) {
	text := ts.ReadFile(args[0])
	lines, last := strings.Split(text, "\n"), -1
	for i, source := range args[1:] {
		pattern := scriptPattern(ts, source)
		first := slices.IndexFunc(lines, pattern.MatchString)
		if first < 0 {
			ts.Fatalf("no line of %s matches %#q:\n%s", args[0], source, text)
		}
		if first <= last {
			ts.Fatalf("in %s, %#q matches line %d, and %#q still matches line %d:\n%s", args[0], source, first+1, args[i], last+1, text)
		}
		for n, line := range lines {
			if pattern.MatchString(line) {
				last = n
			}
		}
	}
}

func scriptCapture(ts *testscript.TestScript, args []string) {
	file := "stdout"
	if len(args) > 2 {
		file = args[2]
	}
	match := scriptPattern(ts, args[1]).FindStringSubmatch(ts.ReadFile(file))
	if match == nil {
		ts.Fatalf("nothing in %s matches %#q", file, args[1])
	}
	ts.Setenv(args[0], match[min(1, len(match)-1)])
}

func scriptReplace(ts *testscript.TestScript, args []string) {
	text, old, replacement := ts.ReadFile(args[0]), strings.ReplaceAll(args[1], `\n`, "\n"), strings.ReplaceAll(args[2], `\n`, "\n")
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not hold %q:\n%s", args[0], old, text)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, replacement)), 0o644))
}

func scriptAwait(ts *testscript.TestScript, args []string) {
	pattern := scriptPattern(ts, strings.Join(args[1:], " "))
	// The limit only ends a script that has failed, so it can be far above what a loaded machine needs.
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		content, err := os.ReadFile(ts.MkAbs(args[0]))
		if err == nil && pattern.Match(content) {
			return
		}
		if time.Now().After(deadline) {
			ts.Check(err)
			ts.Fatalf("%s never matched %#q:\n%s", args[0], pattern, content)
		}
	}
}

func scriptAbsent(ts *testscript.TestScript, args []string) {
	for _, root := range args[1:] {
		files := []string{root}
		if root != "stdout" && root != "stderr" {
			files = nil
			ts.Check(filepath.WalkDir(ts.MkAbs(root), func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() {
					files = append(files, path)
				}
				return err
			}))
		}
		if len(files) == 0 {
			ts.Fatalf("there is no file under %s", root)
		}
		for _, file := range files {
			if strings.Contains(ts.ReadFile(file), args[0]) {
				ts.Fatalf("%s holds %q", file, args[0])
			}
		}
	}
}

func scriptJSON(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 3 {
		ts.Fatalf("this command takes FILE PATH VALUE")
	}
	var document, want any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &document))
	got, err := selectJSON(document, jsonStep.FindAllString(args[1], -1))
	ts.Check(err)
	same := got == any(args[2]) || json.Unmarshal([]byte(args[2]), &want) == nil && reflect.DeepEqual(got, want)
	if same == negated {
		text, _ := json.Marshal(got)
		ts.Fatalf("%s is %s", args[1], text)
	}
}

// jsonStep lets the text of [KEY=TEXT] hold dots, and the brackets of an instance.
var jsonStep = regexp.MustCompile(`\[(?:[^\[\]]|\[[^\]]*\])*\]|[^.\[]+`)

func selectJSON(part any, steps []string) (any, error) {
	if len(steps) == 0 {
		return part, nil
	}
	step, rest := steps[0], steps[1:]
	switch part := part.(type) {
	case map[string]any:
		if field, ok := part[step]; ok {
			return selectJSON(field, rest)
		}
		if step == "#" {
			return float64(len(part)), nil
		}
	case []any:
		if step == "#" {
			return float64(len(part)), nil
		}
		if step == "*" {
			return selectEach(part, rest)
		}
		key, text, keyed := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(step, "["), "]"), "=")
		for i, item := range part {
			if fields, _ := item.(map[string]any); keyed && fields[key] == any(text) || !keyed && key == strconv.Itoa(i) {
				return selectJSON(item, rest)
			}
		}
	}
	text, _ := json.Marshal(part)
	return nil, fmt.Errorf("there is no %s in %s", step, text)
}

func selectEach(items []any, steps []string) (any, error) {
	all := make([]any, len(items))
	for i, item := range items {
		var err error
		if all[i], err = selectJSON(item, steps); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// scriptKey finds a script's test among its values.
type scriptKey struct{}

// scriptHost lets a script stand in for a test in package testbed.
type scriptHost struct{ *testscript.TestScript }

func (scriptHost) Helper()            {}
func (h scriptHost) Cleanup(f func()) { h.Defer(f) }
func (h scriptHost) Skipf(format string, args ...any) {
	h.Value(scriptKey{}).(testscript.T).Skip(fmt.Sprintf(format, args...))
}

func scriptService(ts *testscript.TestScript, args []string) {
	var env []string
	switch host := (scriptHost{ts}); args[0] {
	case "aws":
		_, env = testbed.AWS(host)
	case "cloud":
		env = startCloud(ts)
	case "kubernetes":
		ts.Setenv("KUBECONFIG", testbed.Kubernetes(host))
	case "s3":
		var address string
		address, env = testbed.S3(host)
		ts.Setenv("STATE_URL", address)
	case "postgres":
		address := testbed.Postgres(host)
		parsed, err := url.Parse(address)
		ts.Check(err)
		env = []string{"STATE_URL=" + address, "PGHOST=" + parsed.Hostname(), "PGPORT=" + parsed.Port(), "PGUSER=postgres", "PGSSLMODE=disable"}
	default:
		ts.Fatalf("there is no service %q", args[0])
	}
	for _, pair := range env {
		name, text, _ := strings.Cut(pair, "=")
		ts.Setenv(name, text)
	}
}

func scriptProgram(ts *testscript.TestScript, args []string) {
	path := testbed.Program(scriptHost{ts}, args[0])
	ts.Setenv("PATH", testbed.BinDir(scriptHost{ts})+string(os.PathListSeparator)+ts.Getenv("PATH"))
	if len(args) > 1 {
		ts.Setenv(args[1], path)
	}
}
