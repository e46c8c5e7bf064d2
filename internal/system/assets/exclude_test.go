package assets

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestExcludesAgreeWithGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	files := fstest.MapFS{}
	for name := range strings.SplitSeq("main.py,.env,# note,!a,a b,lib/u.py,lib/s.env,lib/keep,lib/lib/x/y,lib/x/y,keep/a.log,keep/keep/b.txt,x/tests,tests/a.py", ",") {
		files[name] = &fstest.MapFile{}
	}
	root, list := t.TempDir(), filepath.Join(t.TempDir(), "list")
	if err := os.CopyFS(root, files); err != nil {
		t.Fatal(err)
	}
	git := func(args ...string) string {
		out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", root, "--git-dir=.git"}, args...)...).Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	git("init", "-q")
	for _, lines := range [][]string{
		{"*", "!*/", "!*.py"}, {"*.log", "!keep"}, {"*.env", "!/lib"}, {"*.env", "!lib/"}, {"/*", "!/lib", "*.env"},
		{"lib/**", "!lib/keep"}, {"lib/*", "!lib/x"}, {"lib/", "!lib/keep"}, {"**/lib/x"}, {"lib/**/y"}, {"lib/**/"}, {"**/tests/"},
		{"**", "!main.py"}, {"/keep/keep"}, {"# note", `\!a`, "a b  "}, {`\# note`, "[!m]*.py"}, {"/", "!", " ", "./lib"},
	} {
		if err := os.WriteFile(list, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		want := strings.FieldsFunc(git("ls-files", "-z", "--others", "--exclude-from", list), func(r rune) bool { return r == 0 })
		var data bytes.Buffer
		if err := zipped(files, Source{Path: ".", Exclude: lines})(&data); err != nil {
			t.Errorf("%q: %v", lines, err)
			continue
		}
		packed, err := zip.NewReader(bytes.NewReader(data.Bytes()), int64(data.Len()))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range packed.File {
			got = append(got, f.Name)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%q leaves %q, and git leaves %q", lines, got, want)
		}
	}
}
