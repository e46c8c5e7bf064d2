//go:build unix

package shell

import (
	"context"
	"os/exec"
	"runtime"
	"syscall"
)

func interpreter() string {
	if path, err := exec.LookPath("sh"); err == nil {
		return path
	}
	return "/bin/sh"
}

func script(ctx context.Context, text string) *exec.Cmd {
	process := exec.CommandContext(ctx, interpreter(), "-c", "--", text)
	process.Args[0] = "sh"
	return process
}

// runGroup runs the process in a session of its own. That keeps the terminal's Ctrl-C from it,
// and makes a prompt on /dev/tty fail where in a mere background group it would hang.
func runGroup(process *exec.Cmd) error {
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	dieWithParent(process.SysProcAttr)

	// Linux takes the parent to be the thread that forked, so that thread must outlive the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	theWatchdog.prepare()
	if err := process.Start(); err != nil {
		return err
	}
	theWatchdog.set(process.Process.Pid, true)
	defer theWatchdog.set(process.Process.Pid, false)
	return process.Wait()
}
