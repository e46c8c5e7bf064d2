// These tests meet platc as a user does, on the real engine. The test binary itself plays platc.
//
// Each testdata/script/NAME.txtar is a testscript (github.com/rogpeppe/go-internal/testscript), which
// `go test ./cmd/platc -run TestScript/NAME` runs. A script has a home of its own, outside $WORK, and no
// credentials. $REPO is the root of the checkout. Besides testscript's commands and `platc`, there are:
//
//	exits CODE PROGRAM ARG…   runs a program, which must exit with exactly that code
//	example NAME              copies examples/NAME into the current folder
//	ordered FILE REGEX…       each matches a line, and all matches of one precede the first match of the next
//	capture VAR REGEX [FILE]  sets VAR to the first group, or else the whole match, in stdout or FILE
//	[!] json FILE PATH VALUE  compares part of a JSON file with VALUE, which is JSON or else text. In PATH, as in
//	                          stacks.0.components.[name=vm].changes.#, a step is a key, an index, [KEY=TEXT]
//	                          for the item that has it, * for every item, or # for the length (quote such a path)
//	replace FILE OLD NEW      replaces every OLD, which must be there; \n in either is a newline
//	await FILE [REGEX]        waits until the file exists, and matches: for commands in the background
//	absent TEXT PATH…         no file at or under the paths holds the text; there must be a file to search
//	service NAME              starts one of internal/testing/testbed's services until the script ends:
//	                            aws         sets AWS_ENDPOINT_URL, MOTO_PORT and fake credentials
//	                            cloud       sets STATE_URL to a stand-in for Pulumi Cloud: see cloud_test.go
//	                            kubernetes  sets KUBECONFIG
//	                            s3          sets STATE_URL and its credentials
//	                            postgres    sets STATE_URL, and PGPORT and the like for psql and providers
//	program NAME [VAR]        puts the testbed's programs on PATH, and sets VAR to the path of this one
//
// FILE may be stdout or stderr, except in replace and await. service and program skip the script where the
// program is not installed, and fail it in CI.
//
// Tests written in Go have newSandbox, whose methods are in sandbox_test.go.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/platc/platc/internal/testing/testbed"
)

// repo is the root of the checkout, and sharedCache holds the schemas of packages for all tests.
var repo, sharedCache string

func TestMain(m *testing.M) {
	// The engine starts its own executable under this name, which testscript must not put on PATH.
	if strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == "pulumi-resource-platc" {
		main()
		return
	}
	testscript.Main(suite{m}, map[string]func(){"platc": main, "pulumi-resource-toy": serveToy, "pulumi-resource-depot": serveDepot, "old-program": runOldProgram})
}

type suite struct{ *testing.M }

func (s suite) Run() int {
	var err error
	if repo, err = filepath.Abs(filepath.Join("..", "..")); err == nil {
		sharedCache, err = os.MkdirTemp("", "platc-cache-")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = os.RemoveAll(sharedCache) }()
	return s.M.Run()
}

func TestScript(t *testing.T) {
	t.Parallel()
	homes := t.TempDir()
	testscript.Run(t, testscript.Params{
		Dir:                filepath.Join("testdata", "script"),
		Cmds:               scriptCommands,
		RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			home, err := os.MkdirTemp(homes, "")
			env.Vars = append(env.Vars, hermeticEnv(home)...)
			env.Values[scriptKey{}] = env.T()
			return err
		},
	})
}

// hermeticEnv is all of the environment that platc gets in a test.
func hermeticEnv(home string) []string {
	env := append(testbed.Env(),
		"PATH="+os.Getenv("PATH"), "REPO="+repo, "USER=tester",
		"HOME="+home, "USERPROFILE="+home, "PULUMI_HOME="+filepath.Join(home, ".pulumi"), "PLATC_CACHE="+sharedCache,
		"TMPDIR="+home, "TMP="+home, "GIT_CONFIG_NOSYSTEM=1",
	)
	for _, name := range []string{"SYSTEMROOT", "GOCOVERDIR", "GORACE"} {
		if v, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+v)
		}
	}
	return env
}
