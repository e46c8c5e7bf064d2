//go:build unix && !linux

package shell

import "syscall"

// dieWithParent has nothing to set on these systems, so the watchdog does it all.
func dieWithParent(*syscall.SysProcAttr) {}
