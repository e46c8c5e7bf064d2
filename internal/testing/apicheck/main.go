// Command apicheck fails if the module in the current folder has broken the Go API of a release.
//
//	apicheck APIDIFF DIR   compares the API with the listing DIR/released.go, using the program APIDIFF
//	apicheck               prints the listing, to be kept at a release
//
// apidiff alone would not do. It needs the release's source or a binary export of it. It takes an internal type
// that has moved for another type, and it does not look inside internal types, although a caller can reach them
// through aliases and fields. So it is given two listings, each of which has the whole API in one package.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "apicheck:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 0 && len(args) != 2 {
		return errors.New("usage: apicheck [APIDIFF DIR]")
	}
	current, err := listAPI(".")
	if err != nil {
		return err
	}
	if len(args) == 0 {
		_, err = os.Stdout.Write(current)
		return err
	}
	released, err := os.ReadFile(filepath.Join(args[1], "released.go"))
	if err != nil {
		return err
	}
	accepted, err := os.ReadFile(filepath.Join(args[1], "accepted.txt"))
	if err != nil {
		return err
	}
	found, err := breaks(args[0], released, current)
	if found = without(found, string(accepted)); err == nil && found != "" {
		err = fmt.Errorf("these changes break programs that were written for the last release:\n%s", found)
	}
	return err
}

// without drops the lines of found that are also lines of accepted.
func without(found, accepted string) string {
	known := strings.Split(strings.ReplaceAll(accepted, "\r", ""), "\n")
	return strings.Join(slices.DeleteFunc(strings.Split(found, "\n"), func(line string) bool { return slices.Contains(known, line) }), "\n")
}

// breaks gives the incompatible changes from one listing to the other, a line for each.
func breaks(apidiff string, released, current []byte) (string, error) {
	dir, err := os.MkdirTemp("", "apicheck-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for name, content := range map[string][]byte{"go.mod": []byte("module api\ngo 1.26\n"), "released/api.go": released, "current/api.go": current} {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, content, 0o644)); err != nil {
			return "", err
		}
	}
	// apidiff succeeds whatever it finds.
	found, err := output(dir, apidiff, "-incompatible", "api/released", "api/current")
	return string(bytes.TrimSpace(found)), err
}

func output(dir, program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", program, err, exit.Stderr)
	}
	return out, err
}
