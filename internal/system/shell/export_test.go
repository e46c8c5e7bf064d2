//go:build unix

package shell

// Guarded says whether the watchdog has been told of a running command.
func Guarded() bool {
	guard.mu.Lock()
	defer guard.mu.Unlock()
	return len(guard.live) > 0
}
