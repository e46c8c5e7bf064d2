// Package mocking is what a test and a backend with mock providers say to each other.
//
// Such a backend is the real one, with its preview, scheduler, gate and engine. Only its edges differ:
//
//	providers, commands, lookups and waits ◀── Script
//	the state                              ──▶ memory
//	each operation and wait                ──▶ Trace
package mocking

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/platc/platc/backends"
	"github.com/platc/platc/compiler"
	"github.com/platc/platc/internal/model/addr"
	"github.com/platc/platc/internal/model/plan"
	"github.com/platc/platc/internal/model/value"
)

// Backend keeps one stack, in memory.
type Backend interface {
	// Open gives the stack, whose providers follow the script. It edits the program: a package's component becomes
	// one object, since only the package knows its children.
	Open(program *compiler.Program, script *Script) Stack
	Close() error
}

// Stack is a stack on mock providers.
type Stack interface {
	backends.Stack
	// Made has the objects that exist, by instance.
	Made(ctx context.Context) (map[addr.Address]Object, error)
	// Restate gives existing objects these outputs, as if they had always had them.
	Restate(ctx context.Context, outputs map[addr.Address]value.Value) error
}

// Object is what a mock provider has made. Mocked are those of its Outputs that the test gave.
type Object struct{ Inputs, Outputs, Mocked value.Value }

// Script tells mock providers what to do, and takes note of where they had to guess.
type Script struct {
	// Outputs are the test's mocks, by instance of a resource or a lookup.
	Outputs map[addr.Address]value.Value
	// Existing are the instances whose `adopt` finds an object.
	Existing map[addr.Address]bool
	// Actions say, by address, whether a changed property is an update or a replacement.
	Actions map[string]plan.Action
	Trace   Trace

	mutex   sync.Mutex
	guessed map[string][]string
	misled  []addr.Address
}

// Replaces reports whether a change of these properties replaces an object. Where the test does not say, that is a guess.
func (s *Script) Replaces(address string, properties []string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	action := s.Actions[address]
	if action != plan.Update && action != plan.Replace {
		if s.guessed == nil {
			s.guessed = map[string][]string{}
		}
		s.guessed[address] = properties
	}
	return action == plan.Replace
}

// Guessed are the properties of which Replaces has guessed that they change in place.
func (s *Script) Guessed(address string) []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.guessed[address]
}

// Mislead notes a node that could not be evaluated in a run, where values that nobody mocked are made up.
func (s *Script) Mislead(node addr.Address) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.misled = append(s.misled, node)
}

// Misled lists those nodes.
func (s *Script) Misled() []addr.Address {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Compact(slices.SortedFunc(slices.Values(s.misled), addr.Compare))
}

// An engine cannot create an object from unknown values, so what nobody has mocked is made up, in a way that shows
// wherever it is copied to. No expectation is ever judged by such a value.
const (
	madeUpText = "(unmocked "
	// MadeUpNumber stands for every number.
	MadeUpNumber = 1999777333
)

// MadeUpText stands for the text that the label names.
func MadeUpText(label string) value.Value { return value.String(madeUpText + label + ")") }

// IsMadeUp reports whether a scalar is, or has in its text, a made-up value.
func IsMadeUp(v value.Value) bool {
	return strings.Contains(v.Text(), madeUpText) || strings.Contains(v.Text(), strconv.Itoa(MadeUpNumber))
}
