// Package early is the half of noquery that runs before Bubble Tea v1.
//
// Of the packages whose imports are ready, Go initialises the one whose path sorts first. This one is
// ready once os is, and sorts before os/signal, which Bubble Tea must wait for. It must import nothing else.
package early

import "os"

var ci, wasSet = os.LookupEnv("CI")

func init() { _ = os.Setenv("CI", "true") }

// Restore gives CI the value that the process started with.
func Restore() {
	if wasSet {
		_ = os.Setenv("CI", ci)
	} else {
		_ = os.Unsetenv("CI")
	}
}
