package view

import (
	"os"

	"golang.org/x/sys/unix"
)

func discardTyped(keyboard *os.File) error {
	return unix.IoctlSetInt(int(keyboard.Fd()), unix.TCFLSH, unix.TCIFLUSH)
}
