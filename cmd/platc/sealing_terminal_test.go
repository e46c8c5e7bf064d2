//go:build linux || darwin

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSealOnATerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	if err := os.CopyFS(s.dir, os.DirFS("testdata/fixtures/sealed-1/platform")); err != nil {
		t.Fatal(err)
	}
	s.env = append(s.env, "PLATC_AGE_KEY_FILE="+filepath.Join(repo, "cmd/platc/testdata/fixtures/sealed-1/test.key"))
	const order = "order shop/prod app --seal apiKey"
	if shown := s.converse(0, order, "Value of apiKey", "typed-canarx\x7fy\r"); strings.Contains(shown, "canar") {
		t.Errorf("the terminal showed the value:\n%s", shown)
	}
	s.converse(130, order, "Value of apiKey", "half\x03")
	s.converse(1, order, "Value of apiKey", "two\rlines\r")
	s.exits(0, "apply", "shop/prod", "--yes")
	if outputs, _ := s.exits(0, "output", "shop/prod", "--show-secrets", "--format", "json"); !strings.Contains(outputs, `"typed-canary"`) {
		t.Errorf("the outputs are %s", outputs)
	}
}
