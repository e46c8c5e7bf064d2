package pulumi_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/backends/pulumi"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/compiler/order"
	"github.com/platc/platc/spec"
)

// open gives the stack of a user who orders this component, through exported names alone.
func open(t *testing.T, component string) (stack backends.Stack, root string) {
	root = t.TempDir()
	t.Setenv("PULUMI_HOME", t.TempDir())
	t.Setenv("PLATC_CACHE", t.TempDir())
	backend := pulumi.New(root, "")
	t.Cleanup(backend.Close)
	files := fstest.MapFS{"platform.yaml": {Data: []byte("stages: [dev]\nusers: {u: {components: [app]}, v: {components: []}}\ncomponents: {app: " + component + "}\n")}}
	platform, problems := spec.Load(spec.Source{FS: files})
	catalog, more := compiler.Compile(platform, compiler.Host{Files: files, Schemas: backend.Schemas()})
	program, last := catalog.Bind(catalog.Stacks()[0])
	if problems.Add(append(more, last...)...); problems.HasErrors() {
		t.Fatal(problems)
	}
	stack, err := backend.Open(t.Context(), program)
	if err != nil {
		t.Fatal(err)
	}
	return stack, root
}

func TestAnApplyNeedsNoOptions(t *testing.T) {
	stack, root := open(t, "{resources: {note: {type: platc:File, properties: {path: note, content: hello}}}}")
	release, err := stack.Lock(t.Context(), 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = release() }()
	preview, err := stack.Preview(t.Context(), backends.PreviewOptions{})
	if err != nil || len(preview.Changes) != 1 || preview.Order.Changes[preview.Changes[0].Step].Address != "app.note" {
		t.Fatalf("got %+v, %v", preview, err)
	}
	schedule, err := order.Cut(&preview.Order)
	if err == nil {
		_, err = preview.Apply(t.Context(), schedule, backends.ApplyOptions{})
	}
	if content, _ := os.ReadFile(filepath.Join(root, "note")); err != nil || string(content) != "hello" {
		t.Errorf("the file has %q: %v", content, err)
	}
}

func TestReadingAStackWithoutReadStackIsAnError(t *testing.T) {
	stack, _ := open(t, `{lookups: {other: {function: platc:stack, arguments: {stack: v/dev}}}, outputs: {all: "${lookups.other}"}}`)
	if _, err := stack.Preview(t.Context(), backends.PreviewOptions{}); err == nil || !strings.Contains(err.Error(), "no ReadStack") {
		t.Errorf("got %v", err)
	}
}
