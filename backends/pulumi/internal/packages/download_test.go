package packages

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/platc/platc/internal/model/shape"
)

// Pulumi reads the variable that redirects downloads only when a process starts.
// So this test serves the plugin, and runs itself again to download it.
func TestDownloadsAMissingPlugin(t *testing.T) {
	if os.Getenv("TOY_DOWNLOADS") != "" {
		download(t)
		return
	}
	m := newMachine(t)
	script := m.toy("testdata/toy.json")
	var release bytes.Buffer
	zipped := gzip.NewWriter(&release)
	files := tar.NewWriter(zipped)
	m.must(files.WriteHeader(&tar.Header{Name: "pulumi-resource-toy", Mode: 0o755, Size: int64(len(script))}))
	_, err := files.Write([]byte(script))
	m.must(errors.Join(err, files.Close(), zipped.Close()))

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, "pulumi-resource-toy-v1.2.3-") {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(release.Bytes())
	}))
	defer server.Close()
	again := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), "TOY_DOWNLOADS=1", "PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES=.*="+server.URL)
	if output, err := again.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	m.wantStarts(1)
}

func download(t *testing.T) {
	m := newMachine(t)
	t.Setenv("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "false")
	m.resource(m.load(box), "toy:shed:Box")
	m.wantError(shape.Request{Name: "toy", Version: "9.9.9"}, "plugin toy 9.9.9 is not installed and could not be downloaded", "404")

	// A pinned version's schema serves also where the plugin is gone.
	t.Setenv("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true")
	m.must(os.RemoveAll(filepath.Join(m.home, "plugins")))
	m.resource(m.load(box), "toy:shed:Box")
}
