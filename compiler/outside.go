package compiler

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/platc/platc/compiler/internal/expr"
	"github.com/platc/platc/graph"
	"github.com/platc/platc/internal/model/diag"
	"github.com/platc/platc/internal/model/value"
	"github.com/platc/platc/internal/system/sealing"
)

const largestFile = 10 << 20

// codeNoStack ends the evaluation of ordered() in a rehearsal. It is never reported.
const codeNoStack diag.Code = ""

// inputKey names something that a stack reads from outside its nodes.
type inputKey struct {
	role role
	name string
	// exclude has, one on each line, the patterns that an archive leaves out.
	exclude string
}

func (k inputKey) excludes() []string {
	return strings.FieldsFunc(k.exclude, func(r rune) bool { return r == '\n' })
}

// label is the name that causes and saved plans have for it.
func (k inputKey) label() string {
	if k.exclude == "" {
		return k.name
	}
	return k.name + " (without " + strings.Join(k.excludes(), ", ") + ")"
}

// Ordered implements expr.Scope.
func (s *scope) Ordered(name string) (bool, error) {
	if s.e.rehearsal {
		return false, diag.Diagnostic{Code: codeNoStack}
	}
	if s.e.choosing {
		return false, askedTooSoon(diag.Span{})
	}
	ordered := s.e.program.placed[name] != nil
	s.readInput(inputKey{role: roleOrdered, name: name}, value.Bool(ordered))
	return ordered, nil
}

// Env implements expr.Scope.
func (s *scope) Env(name string) (value.Value, error) {
	v, err := s.fetch(inputKey{role: roleEnv, name: name})
	if unset, ok := errors.AsType[absence](err); ok && s.e.program.catalog.host.CheckOnly {
		unset.At = s.node.at
		s.report(warning(unset.Diagnostic))
		return s.blind(), nil
	}
	return v, err
}

// HasEnv implements expr.Scope. A rehearsal goes on to Env, and so gets an unknown.
func (s *scope) HasEnv(name string) (bool, error) {
	_, err := s.fetch(inputKey{role: roleEnv, name: name})
	if errors.Is(err, expr.ErrAbsent) {
		return false, nil
	}
	return true, err
}

// roleOf is that of the input which a call reads.
func roleOf(call expr.Call) role {
	if call.Name == "template" {
		return roleFile
	}
	return role(call.Name)
}

// File implements expr.Scope.
func (s *scope) File(path string) (value.Value, error) {
	path, ok := confine(path)
	if !ok {
		return value.Null(), escapingFile(diag.Span{}, "file")
	}
	return s.fetch(inputKey{role: roleFile, name: path})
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
		cached, _ = c.outside.LoadOrStore(key, sync.OnceValues(func() (value.Value, error) { return c.host.read(key) }))
	}
	read, _ := cached.(func() (value.Value, error))
	v, err := read()
	s.readInput(key, v)
	return v, err
}

func (h Host) read(key inputKey) (value.Value, error) {
	switch key.role {
	case roleEnv:
		return h.env(key.name)
	case roleFile:
		return h.file(key.name)
	default:
		return h.asset(key)
	}
}

func (h Host) env(name string) (value.Value, error) {
	// The name may come from an order, through a param.
	if strings.EqualFold(name, sealing.KeyVariable) {
		return value.Null(), diag.Errorf(diag.Span{}, codeNotAllowed, "env() cannot read %s", sealing.KeyVariable).Helpf("the key of sealed params is for platc alone")
	}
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
		return value.Null(), diag.Errorf(diag.Span{}, codeTooLarge, "%s is larger than 10 MiB", name).Helpf("send it as asset('%s'), or give the resource that asset's `.path`", name)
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
		input = &node{owner: s.e.program.platform, role: key.role, name: key.label(), value: v}
		s.e.inputs[key] = input
	}
	s.follow(input, graph.Reference, diag.Span{})
}
