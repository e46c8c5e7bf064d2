package compiler

import (
	"errors"
	"io"
	"io/fs"

	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
)

const largestFile = 10 << 20

// codeNoStack ends the evaluation of ordered() in a rehearsal. It is never reported.
const codeNoStack diag.Code = ""

// inputKey names something that a stack reads from outside its nodes.
type inputKey struct {
	role role
	name string
}

// fetched is a variable or a file as it was first read.
type fetched struct {
	value value.Value
	err   error
}

// Ordered implements expr.Scope.
func (s *scope) Ordered(name string) (bool, error) {
	if s.e.rehearsal {
		return false, diag.Diagnostic{Code: codeNoStack}
	}
	ordered := s.e.program.placed[name] != nil
	s.readInput(inputKey{roleOrdered, name}, value.Bool(ordered))
	return ordered, nil
}

// Env implements expr.Scope.
func (s *scope) Env(name string) (value.Value, error) {
	v, err := s.fetch(inputKey{roleEnv, name})
	if unset, ok := errors.AsType[absence](err); ok && s.e.program.catalog.host.CheckOnly {
		unset.At = s.node.at
		s.report(warning(unset.Diagnostic))
		return s.blind(), nil
	}
	return v, err
}

// File implements expr.Scope.
func (s *scope) File(path string) (value.Value, error) {
	path, ok := confine(path)
	if !ok {
		return value.Null(), escapingFile(diag.Span{})
	}
	return s.fetch(inputKey{roleFile, path})
}

func (s *scope) fetch(key inputKey) (value.Value, error) {
	switch {
	case s.untrusted:
		return value.Null(), untrustedCall(diag.Span{}, string(key.role))
	case s.e.rehearsal:
		return s.blind(), nil
	}
	c := s.e.program.catalog
	cached, ok := c.outside.Load(key)
	if !ok {
		read := c.host.file
		if key.role == roleEnv {
			read = c.host.env
		}
		v, err := read(key.name)
		cached, _ = c.outside.LoadOrStore(key, fetched{v, err})
	}
	got, _ := cached.(fetched)
	s.readInput(key, got.value)
	return got.value, got.err
}

func (h Host) env(name string) (value.Value, error) {
	if h.Env != nil {
		if text, ok := h.Env(name); ok {
			return value.String(text), nil
		}
	}
	return value.Null(), absence{diag.Errorf(diag.Span{}, codeUnsetEnv, "the environment variable %s is not set", name).Helpf("set it where platc runs")}
}

func (h Host) file(name string) (value.Value, error) {
	content, err := h.content(name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	switch {
	case err != nil:
		return value.Null(), diag.Errorf(diag.Span{}, codeUnreadable, "cannot read %s: %v", name, err).Helpf("the path starts at the folder of platform.yaml")
	case len(content) > largestFile:
		return value.Null(), diag.Errorf(diag.Span{}, codeTooLarge, "%s is larger than 10 MiB", name).Helpf("pass its path, and let the resource read it")
	}
	return value.String(string(content)), nil
}

func (h Host) content(name string) ([]byte, error) {
	if h.Files == nil {
		return nil, fs.ErrNotExist
	}
	// Opening a pipe would wait for ever.
	if info, err := fs.Stat(h.Files, name); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not an ordinary file")
	}
	f, err := h.Files.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, largestFile+1))
}

func (s *scope) readInput(key inputKey, v value.Value) {
	if !s.e.checking || s.relayed {
		return
	}
	input := s.e.inputs[key]
	if input == nil {
		input = &node{owner: s.e.program.platform, role: key.role, name: key.name, value: v}
		s.e.inputs[key] = input
	}
	s.follow(input, graph.Reference, diag.Span{})
}
