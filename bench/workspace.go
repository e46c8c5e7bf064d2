package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/platc/platc/internal/testing/testbed"
)

// A workspace is a fresh folder and home for one tool.
type workspace struct {
	*bench
	tool, dir string
	env       []string
}

func (b *bench) workspace(c benchCase, tool string) *workspace {
	w := &workspace{bench: b, tool: tool, dir: filepath.Join(b.dir, c.name+"-"+tool)}
	home := w.dir + "-home"
	b.must(os.RemoveAll(w.dir))
	b.must(os.RemoveAll(home))
	b.must(os.MkdirAll(w.dir, 0o750))
	b.must(os.MkdirAll(home, 0o750))
	w.env = append(testbed.Env(), "PATH="+os.Getenv("PATH"), "HOME="+home, "TMPDIR="+home, "USER=bench", "NO_COLOR=1", "TF_CLI_CONFIG_FILE="+os.DevNull)
	switch tool {
	case pulumi:
		w.env = append(w.env, "PLATC_PULUMI="+b.programs[pulumi])
	case terragrunt:
		w.env = append(w.env, "TG_TF_PATH="+testbed.Program(b.t, tofu), "TG_NON_INTERACTIVE=true",
			"TG_TELEMETRY_TRACE_EXPORTER=none", "TG_TELEMETRY_METRIC_EXPORTER=none")
	}
	return w
}

func (w *workspace) write(name, content string) {
	path := filepath.Join(w.dir, name)
	w.must(os.MkdirAll(filepath.Dir(path), 0o750))
	w.must(os.WriteFile(path, []byte(content), 0o600))
}

// read gives nothing for a file that no command has written.
func (w *workspace) read(name string) string {
	content, err := os.ReadFile(filepath.Join(w.dir, name))
	if !errors.Is(err, fs.ErrNotExist) {
		w.must(err)
	}
	return string(content)
}

// stack writes a platform whose one stack, user0/dev, has these components.
func (w *workspace) stack(components ...string) { w.fleet(1, "", components...) }

// fleet writes a platform in which each user orders all the components. Each is given as the YAML under `resources`.
func (w *workspace) fleet(users int, settings string, components ...string) {
	w.write("platform.yaml", "name: bench\nstages: [dev]\n"+settings)
	var names []string
	for i, resources := range components {
		names = append(names, fmt.Sprint("c", i))
		w.write("components/"+names[i]+".yaml", "resources:\n"+resources)
	}
	for i := range users {
		w.write(fmt.Sprintf("users/user%d.yaml", i), "components: ["+strings.Join(names, ", ")+"]\n")
	}
}

// change is the tool's `apply` or `destroy` of the one stack, which must report these counts.
func (w *workspace) change(verb string, c counts) command {
	if w.tool == tofu {
		proof := fmt.Sprintf(": %d added, %d changed, %d destroyed", c.created+c.replaced, c.updated, c.deleted+c.replaced)
		if verb == "destroy" {
			proof = fmt.Sprintf(": %d destroyed", c.deleted)
		}
		return command{args: []string{verb, "-auto-approve", "-parallelism=16"}, proof: proof}
	}
	var parts []string
	for _, part := range []struct {
		n    int
		word string
	}{{c.deleted, "deleted"}, {c.replaced, "replaced"}, {c.updated, "updated"}, {c.created, "created"}} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprint(part.n, " ", part.word))
		}
	}
	return command{args: []string{verb, "user0/dev", "--yes", "--parallel", "16"}, proof: " " + strings.Join(parts, ", ")}
}

type counts struct{ created, updated, replaced, deleted int }

// bucket gives a new prefix in the one S3 server.
func (w *workspace) bucket() (url string, env []string) {
	if w.prefixes++; w.bucketURL == "" {
		w.bucketURL, w.bucketEnv = testbed.S3(w.t)
	}
	return strings.Replace(w.bucketURL, "?", fmt.Sprintf("/run%d?", w.prefixes), 1), w.bucketEnv
}
