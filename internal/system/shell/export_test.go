//go:build unix

package shell

// Watched says whether the watchdog has been told of a running command.
func Watched() bool {
	theWatchdog.mu.Lock()
	defer theWatchdog.mu.Unlock()
	return len(theWatchdog.live) > 0
}
