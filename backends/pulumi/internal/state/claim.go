package state

import (
	"os"
	"os/user"
	"sync"
	"time"
)

// A claim is the content of a lock: Pulumi's four fields, and what it takes to prove that the owner is dead.
type claim struct {
	PID       int       `json:"pid"`
	Username  string    `json:"username"`
	Hostname  string    `json:"hostname"`
	Timestamp time.Time `json:"timestamp"`

	// Boot names one run of a kernel, and Namespace a table of pids in it. Containers, and machines that are
	// booted from one image, share host names but not these.
	Boot      string `json:"platcBoot,omitempty"`
	Namespace string `json:"platcNamespace,omitempty"`
	// Start tells the owner from a later process with its pid.
	Start string `json:"platcStart,omitempty"`
	// Witness is an empty file that the owner made on its machine. Machines that are restored from one snapshot
	// of memory share all of the above, but no file that was made since.
	Witness string `json:"platcWitness,omitempty"`
}

// A system is where this process runs. What cannot be found out is left zero.
type system struct {
	boot, namespace string
	booted          time.Time
}

// A process is what the system says of a pid. What cannot be found out is left zero.
type process struct {
	gone    bool
	start   string
	started time.Time
}

var thisSystem = sync.OnceValue(readSystem)

var thisProcess = sync.OnceValue(func() claim {
	c := claim{PID: os.Getpid(), Username: "unknown", Boot: thisSystem().boot, Namespace: thisSystem().namespace}
	c.Start = readProcess(c.PID).start
	c.Hostname, _ = os.Hostname()
	if u, err := user.Current(); err == nil {
		c.Username = u.Username
	}
	return c
})

func ownClaim() claim {
	c := thisProcess()
	c.Timestamp = time.Now()
	return c
}

// leaveWitness gives "" where no file can be made. The host name then has to tell machines apart.
func leaveWitness() string {
	file, err := os.CreateTemp("", "platc-lock-")
	if err != nil {
		return ""
	}
	_ = file.Close()
	return file.Name()
}

// witnessed is false for a claim whose witness is not on this machine.
func (c claim) witnessed() bool {
	_, err := os.Lstat(c.Witness)
	return c.Witness == "" || err == nil
}

// clockSlack allows for a clock that was set between two readings.
const clockSlack = time.Minute

// dead says whether the owner is known to have ended; in doubt it has not. A host name alone proves little,
// so it counts only if nearby, that is, if there is other reason to think that the lock was taken on this machine.
func (c claim) dead(nearby bool) bool {
	self := thisProcess()
	nearby = nearby && (c.Hostname == self.Hostname || c.PID == 0)
	switch {
	case c.Boot != "" && c.Boot == self.Boot:
		if c.Namespace != self.Namespace || c.Hostname != self.Hostname || !c.witnessed() {
			return false
		}
	case !nearby:
		return false
	case c.Boot != "" || c.PID == 0:
		return c.Timestamp.Before(thisSystem().booted)
	case c.Username != self.Username:
		return false
	}
	p := readProcess(c.PID)
	if c.Start != "" && p.start != "" {
		return p.gone || p.start != c.Start
	}
	return p.gone || p.started.After(c.Timestamp.Add(clockSlack))
}

// follows says whether c could be the lock of a Pulumi CLI that the owner of parent started.
func (c claim) follows(parent claim) bool {
	return c.Boot == "" && c.Hostname == parent.Hostname && !c.Timestamp.Before(parent.Timestamp)
}
