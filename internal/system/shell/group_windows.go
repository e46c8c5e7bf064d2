package shell

import (
	"context"
	"errors"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func script(ctx context.Context, text string) *exec.Cmd {
	if sh, err := exec.LookPath("sh"); err == nil {
		return exec.CommandContext(ctx, sh, "-c", "--", text)
	}
	process := exec.CommandContext(ctx, "cmd")
	// cmd does not undo the quoting that exec would apply.
	process.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /d /s /c "` + text + `"`}
	return process
}

// runGroup runs the process in a job, which Windows kills when platc's handle to it closes.
func runGroup(process *exec.Cmd) error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(job) }()
	if err := limit(job, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err != nil {
		return err
	}
	if process.SysProcAttr == nil {
		process.SysProcAttr = &syscall.SysProcAttr{}
	}
	process.SysProcAttr.CreationFlags = windows.CREATE_NEW_PROCESS_GROUP
	process.Cancel = func() error {
		return errors.Join(windows.TerminateJobObject(job, 1), process.Process.Kill())
	}
	if err := process.Start(); err != nil {
		return err
	}
	// This fails for a process that has ended already, and the command is under way either way.
	_ = process.Process.WithHandle(func(handle uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	defer func() { _ = limit(job, 0) }() // a daemon that it left behind lives on
	return process.Wait()
}

func limit(job windows.Handle, flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}
