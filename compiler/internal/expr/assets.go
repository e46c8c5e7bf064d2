package expr

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"io/fs"

	"github.com/platc/platc/internal/model/value"
)

// fromDisk is asset('file'), archive('folder') and archive('folder', excludes), which the Scope reads.
func fromDisk(e *evaluator, name string, args []val) val {
	if name == "archive" && len(args) == 1 && args[0].is(value.KindMap) {
		return archiveOf(args[0])
	}
	if !args[0].is(value.KindString) {
		return mismatch(name, args...)
	}
	var exclude []string
	if len(args) > 1 {
		var ok bool
		if exclude, ok = textsOf(args[1]); !ok {
			return mismatch(name, args...).helpf("list what to leave out as texts, as in archive('app', ['*.pyc', 'tests/'])")
		}
	}
	v, err := e.scope.Asset(name, args[0].Text(), exclude)
	if err != nil {
		return scopeFailure(err)
	}
	return plain(v)
}

func textsOf(list val) (texts []string, ok bool) {
	if !list.is(value.KindList) {
		return nil, false
	}
	for _, item := range list.entries() {
		if !item.is(value.KindString) {
			return nil, false
		}
		texts = append(texts, item.Text())
	}
	return texts, true
}

// archiveOf has no file, and so no path: its members may be secret. Its provider packs it.
func archiveOf(members val) val {
	for name, member := range members.entries() {
		if !fs.ValidPath(name.Text()) || name.Text() == "." || name.Text() == value.SignatureKey {
			return failf("%s cannot be a name in an archive", quoted(name)).helpf("write a relative path with forward slashes, as in lib/index.js")
		}
		if !member.IsAssetOrArchive() || member.isOptional() {
			return failf("%s in an archive is %s", quoted(name), member.describe()).helpf("give it textAsset(text), asset('file') or archive('folder')")
		}
	}
	return plain(value.Archive(map[string]value.Value{"assets": members.Value}))
}

func textAsset(_ *evaluator, name string, args []val) val {
	if !args[0].is(value.KindString) {
		return mismatch(name, args...).helpf("give it text, as from toYaml() or string(); for a file, use asset('path')")
	}
	fields := map[string]value.Value{"hash": value.String(hex.EncodeToString(sum(args[0].Text())))}
	if text := args[0].Text(); text != "" { // Pulumi leaves out an empty one.
		fields["text"] = value.String(text)
	}
	return plain(value.Asset(fields))
}

func sum(text string) []byte {
	hash := sha256.Sum256([]byte(text))
	return hash[:]
}

// digest is sha256 and base64Sha256.
func digest(_ *evaluator, name string, args []val) val {
	var hash []byte
	switch v := args[0]; {
	case v.isScalar() || v.isBytes():
		hash = sum(v.Text())
	case v.is(value.KindMap) && v.IsAssetOrArchive():
		hash, _ = hex.DecodeString(v.Get("hash").Text())
	}
	switch {
	case len(hash) == 0:
		return mismatch(name, args...).helpf("hash text, such as %s(toJson(x)), or an asset or archive of a file or folder", name)
	case name == "sha256":
		return str(hex.EncodeToString(hash))
	}
	return str(base64.StdEncoding.EncodeToString(hash))
}
