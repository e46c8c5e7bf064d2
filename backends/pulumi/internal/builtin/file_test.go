//go:build unix

package builtin

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/pkg/v3/resource/plugin"

	"github.com/platc/platc/backends/pulumi/internal/property"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
)

// refresh reads the file, and gives its inputs.
func (s *subject) refresh() string {
	s.Helper()
	read, err := s.provider.Read(s.Context(), plugin.ReadRequest{URN: s.urn, ID: s.id, Inputs: toEngine(s.inputs), State: toEngine(s.outputs)})
	s.must(err)
	if read.Outputs == nil {
		return "gone"
	}
	s.inputs, s.outputs = property.FromEngine(*read.Inputs), property.FromEngine(*read.Outputs)
	return s.inputs.String()
}

func TestFileLifecycle(t *testing.T) {
	const inputs = `{"content":"abc","mode":"0666","path":"x/y/a"}`
	const outputs = `{"path":"x/y/a","sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}`
	s := newSubject(t, shape.FileToken)
	s.must(s.tryCreate(inputs, plugin.CreateRequest{Preview: true}))
	s.equal(s.outputs.String()+s.file("x/y/a"), outputs+"(none)")
	s.equal(s.create(inputs).refresh()+s.outputs.String(), inputs+outputs)

	path := filepath.Join(s.root, "x/y/a")
	s.must(os.WriteFile(path, []byte("edited"), 0))
	s.must(os.Chmod(path, 0o600))
	s.equal(s.refresh(), `{"content":"edited","mode":"0600","path":"x/y/a"}`)
	s.equal(s.update(inputs, false).String()+s.refresh(), outputs+inputs)

	s.must(s.delete(t.Context()))
	s.equal(s.refresh(), "gone")
	s.must(s.delete(t.Context()))
	s.fails(s.tryCreate(`{"path": "x"}`, plugin.CreateRequest{}), "not a file")
}

func TestSecretContentStaysSecret(t *testing.T) {
	s := newSubject(t, shape.FileToken).create(`{"path": "a", "content": "abc"}`)
	s.update(`{"path": "a", "content": "!abc"}`, false)
	path := filepath.Join(s.root, "a")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || !s.outputs.Get("sha256").IsSecret() {
		t.Error(info, err, s.outputs)
	}
	s.must(os.WriteFile(path, []byte("edited"), 0))
	s.equal(s.refresh(), `{"content":"(secret)","path":"a"}`)
	s.equal(s.outputs.String(), `{"path":"a","sha256":"(secret)"}`)
}

func TestFileImport(t *testing.T) {
	s := newSubject(t, shape.FileToken).create(`{"path": "a", "content": "abc"}`)
	s.id, s.inputs, s.outputs = "b", value.Null(), value.Null()
	s.equal(s.refresh(), "gone")
	s.id = "a"
	s.equal(s.refresh(), `{"content":"(secret)","mode":"0644","path":"a"}`)
	s.equal(s.inputs.Get("content").Text(), "abc")
	s.must(s.delete(t.Context()))
	s.equal(s.file("a"), "(none)")
}

func TestTheFileJustWrittenIsNotDeleted(t *testing.T) {
	old := newSubject(t, shape.FileToken).create(`{"path": "real/a", "content": "old"}`)
	old.must(os.Symlink("real", filepath.Join(old.root, "link")))
	const respelt = `{"path": "link/a", "content": "new"}`
	old.equal(action(old.diff(respelt)), "update")

	renamed := *old
	renamed.provider = New(old.root)
	renamed.create(respelt)
	old.must(old.delete(t.Context()))
	old.equal(old.file("real/a"), "new")
	old.must(renamed.delete(t.Context()))
	old.equal(old.file("real/a"), "(none)")
}
