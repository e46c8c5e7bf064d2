// Package heapfloor keeps the garbage collector from running while the heap is small.
//
// The engine's libraries allocate some 40 MB as they are initialised, and Go's first collection is due at 4 MB.
// This package must import nothing, so that it is initialised before them.
package heapfloor

// floor counts as live, so a collection is due only after that much more was allocated.
// It is never touched, so the system gives it no memory.
var floor []byte //nolint:unused // Being reachable is its use.

func init() { floor = make([]byte, 64<<20) }
