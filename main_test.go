package platc_test

import (
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/platc/platc"
	"github.com/platc/platc/internal/testing/testbed"
)

// scratch holds all that the tests write.
var scratch string

func TestMain(m *testing.M) {
	platc.Init()
	var err error
	if scratch, err = os.MkdirTemp("", "platc-api-"); err != nil {
		log.Fatal(err)
	}
	// The API takes its settings from the process's environment, and those of whoever runs the tests must not count.
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "PULUMI_") || name == "PLATC_PULUMI" {
			_ = os.Unsetenv(name)
		}
	}
	for _, variable := range append(testbed.Env(), "PULUMI_HOME="+filepath.Join(scratch, "pulumi"), "PLATC_CACHE="+filepath.Join(scratch, "cache")) {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value)
	}
	m.Run()
	_ = os.RemoveAll(scratch)
}

// copyOfExample gives a new folder with the platform in testdata/platform, where the user ann has ordered a site.
func copyOfExample() string {
	dir, err := os.MkdirTemp(scratch, "")
	if err == nil {
		err = os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "platform")))
	}
	if err != nil {
		log.Fatal(err)
	}
	return dir
}
