//go:build !linux

package testbed

import (
	"os/exec"
	"syscall"
)

// Only Linux can tie a child's life to its parent's. Elsewhere Cleanup is all
// that stops a server.
func dieWithParent() *syscall.SysProcAttr { return nil }

func dropRoot(*exec.Cmd) error { return nil }
