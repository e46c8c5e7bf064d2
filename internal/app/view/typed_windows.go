package view

import (
	"os"

	"golang.org/x/sys/windows"
)

func discardTyped(keyboard *os.File) error {
	return windows.FlushConsoleInputBuffer(windows.Handle(keyboard.Fd()))
}
