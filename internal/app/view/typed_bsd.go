//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package view

import (
	"os"

	"golang.org/x/sys/unix"
)

func discardTyped(keyboard *os.File) error {
	return unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH)
}
