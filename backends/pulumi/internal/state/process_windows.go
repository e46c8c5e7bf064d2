package state

import (
	"errors"
	"strconv"
	"time"

	"golang.org/x/sys/windows"
)

// readSystem gives no boot id, as Windows has none that differs between cloned machines.
func readSystem() system {
	return system{booted: time.Now().Add(-windows.DurationSinceBoot())}
}

func readProcess(pid int) process {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return process{gone: errors.Is(err, windows.ERROR_INVALID_PARAMETER)}
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	// A process that has ended can be opened for as long as anyone holds a handle to it.
	event, err := windows.WaitForSingleObject(handle, 0)
	p := process{gone: err == nil && event == windows.WAIT_OBJECT_0}
	var created, unused windows.Filetime
	if windows.GetProcessTimes(handle, &created, &unused, &unused, &unused) == nil {
		p.start, p.started = strconv.FormatInt(created.Nanoseconds(), 10), time.Unix(0, created.Nanoseconds())
	}
	return p
}
