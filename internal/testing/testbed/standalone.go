package testbed

import (
	"fmt"
	"slices"
)

// Run lends f a T outside a test. It stops what f started, and returns what
// would have failed or skipped a test.
func Run(f func(T)) (err error) {
	var s standalone
	defer func() {
		for _, cleanup := range slices.Backward(s.cleanups) {
			cleanup()
		}
	}()
	defer func() {
		switch r := recover().(type) {
		case nil:
		case abort:
			err = r.error
		default:
			panic(r)
		}
	}()
	f(&s)
	return nil
}

type standalone struct{ cleanups []func() }

// abort unwinds to Run, since Fatalf must not return.
type abort struct{ error }

func (*standalone) Helper()                            {}
func (s *standalone) Cleanup(f func())                 { s.cleanups = append(s.cleanups, f) }
func (*standalone) Fatalf(format string, args ...any)  { panic(abort{fmt.Errorf(format, args...)}) }
func (s *standalone) Skipf(format string, args ...any) { s.Fatalf(format, args...) }
