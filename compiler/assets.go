package compiler

import (
	"errors"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/shape"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/system/assets"
)

// Asset implements expr.Scope.
func (s *scope) Asset(function, path string, exclude []string) (value.Value, error) {
	path, ok := confine(path)
	if !ok {
		return value.Null(), escapingFile(diag.Span{}, function)
	}
	return s.fetch(inputKey{role: role(function), name: path, exclude: strings.Join(exclude, "\n")})
}

func (h Host) asset(key inputKey) (value.Value, error) {
	source := assets.Source{Path: key.name, Archive: key.role == roleArchive, Exclude: key.excludes()}
	kept, err := assets.Copy{}, fs.ErrNotExist
	if h.Files != nil {
		kept, err = source.Read(h.Files, h.Dir)
	}
	if err != nil {
		return value.Null(), unreadableAsset(source, err)
	}
	fields := map[string]value.Value{"path": value.String(kept.Path), "hash": value.String(kept.Hash)}
	if source.Archive {
		return value.Archive(fields), nil
	}
	return value.Asset(fields), nil
}

func unreadableAsset(source assets.Source, err error) diag.Diagnostic {
	name, help := source.Path, "the path starts at the folder of platform.yaml, and what it names must be there before platc runs"
	pathErr, ok := errors.AsType[*fs.PathError](err)
	switch {
	case !ok:
	case !fs.ValidPath(pathErr.Path) || strings.HasPrefix(pathErr.Path, value.CopiesDir):
		return diag.Errorf(diag.Span{}, codeUnreadable, "cannot keep a copy of %s: %v", name, err).Helpf("let platc write to %s", value.CopiesDir)
	case pathErr.Path != name:
		name, err = pathErr.Path, pathErr.Err
		help = "a link must lead to something in the platform's folder; to leave this out, list it as in archive('" + source.Path + "', ['NAME'])"
	default:
		err = pathErr.Err
	}
	return diag.Errorf(diag.Span{}, codeUnreadable, "cannot read %s: %v", name, err).Helpf("%s", help)
}

// concealValueFiles makes a secret of each value in a secret values file. Helm takes the file apart,
// so its text as a whole turns up nowhere.
func (s *scope) concealValueFiles(properties value.Value) {
	for _, file := range shape.SecretValueFiles(s.node.signature.token, properties) {
		s.e.noteSecrets(expr.ValuesInYAML(s.textOf(file)), true)
	}
}

// concealFiles makes a secret of the text of each asset in a secret, since a provider or a command may quote it.
func (s *scope) concealFiles(secret value.Value) {
	if !secret.Holds(value.Value.IsAsset) {
		return
	}
	secret.Visit(func(_ value.Path, part value.Value) bool {
		if part.IsAsset() {
			if text := s.textOf(part); len(text) <= largestFile && utf8.ValidString(text) {
				s.e.noteSecrets(value.String(text), true)
			}
		}
		return true
	})
}

// textOf is the content of a secret asset. It is empty for a file in a check, which has no copy and sends nothing.
func (s *scope) textOf(asset value.Value) string {
	dir := s.e.program.catalog.host.Dir
	if _, copied := asset.CopiedFrom(); !copied || dir == "" {
		return asset.Get("text").Text()
	}
	text, err := assets.Copy{Path: asset.Get("path").Text(), Hash: asset.Get("hash").Text()}.Text(dir)
	if err != nil {
		s.report(diag.Errorf(s.node.at, codeUnreadable, "cannot read the copy of a secret file, to keep its text secret: %v", err).
			Helpf("leave %s alone while platc runs", value.CopiesDir))
	}
	return text
}
