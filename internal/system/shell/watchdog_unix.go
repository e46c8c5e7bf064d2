//go:build unix

package shell

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// watchdogScript keeps the list of live process groups. Its input ends when platc does, however that happens.
const watchdogScript = `trap '' HUP INT TERM
live=' '
while read -r running group; do
	case $running$live in
	true*) live="$live$group " ;;
	*" $group "*) live="${live%% $group *} ${live#* $group }" ;;
	esac
done
for group in $live; do kill -s KILL -- "-$group"; done`

// theWatchdog is the one watchdog of this process.
var theWatchdog = watchdog{live: map[int]bool{}}

// watchdog kills the commands that are running when platc dies. Where there is no sh to run it, commands run without.
type watchdog struct {
	mu   sync.Mutex
	pipe io.WriteCloser
	live map[int]bool
}

func (w *watchdog) prepare() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pipe == nil {
		w.start()
	}
}

func (w *watchdog) set(group int, running bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if running {
		w.live[group] = true
	} else {
		delete(w.live, group)
	}
	if w.pipe == nil {
		return
	}
	if _, err := fmt.Fprintln(w.pipe, running, group); err != nil {
		w.start()
	}
}

func (w *watchdog) start() {
	w.pipe = nil
	process := exec.Command(interpreter(), "-c", watchdogScript, "platc-watchdog")
	process.Dir, process.Env = "/", []string{}
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := process.StdinPipe()
	if err != nil || process.Start() != nil {
		return
	}
	go func() { _ = process.Wait() }()
	w.pipe = pipe
	for group := range w.live {
		_, _ = fmt.Fprintln(pipe, true, group) // the next write notices a failure
	}
}
