package state

import (
	"errors"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

func readSystem() system {
	var s system
	s.boot, _ = unix.Sysctl("kern.bootsessionuuid")
	if booted, err := unix.SysctlTimeval("kern.boottime"); err == nil {
		s.booted = time.Unix(booted.Unix())
	}
	return s
}

func readProcess(pid int) process {
	if errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
		return process{gone: true}
	}
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}
	}
	const zombie = 5 // SZOMB in sys/proc.h
	started := time.Unix(info.Proc.P_starttime.Unix())
	return process{gone: info.Proc.P_stat == zombie, start: strconv.FormatInt(started.UnixNano(), 10), started: started}
}
