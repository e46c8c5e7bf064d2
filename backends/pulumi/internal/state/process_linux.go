package state

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func readSystem() system {
	var s system
	var uptime unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) == nil {
		s.booted = time.Now().Add(-time.Duration(uptime.Nano()))
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if namespace, err := os.Readlink("/proc/self/ns/pid"); err == nil {
		s.boot, s.namespace = strings.TrimSpace(string(boot)), namespace
	}
	return s
}

func readProcess(pid int) process {
	// /proc may hide other users' processes; a signal does not.
	if errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
		return process{gone: true}
	}
	// A /proc that was mounted in another namespace speaks of other processes.
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return process{}
	}
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The fields are counted from the end of the command's name, which may hold anything.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	const stateField, startField, tick = 0, 19, 10 * time.Millisecond
	if len(fields) <= startField {
		return process{}
	}
	p := process{gone: fields[stateField] == "Z" || fields[stateField] == "X", start: fields[startField]}
	if ticks, err := strconv.ParseInt(p.start, 10, 64); err == nil {
		p.started = thisSystem().booted.Add(time.Duration(ticks) * tick)
	}
	return p
}
