package launch

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	ps "github.com/mitchellh/go-ps"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/cmdutil"
)

// watchdogCommand is the first argument with which platc starts itself as a watchdog.
const watchdogCommand = "__watchdog"

// playsParts says that this executable calls Main, and so may be started again.
var playsParts atomic.Bool

// Main is the watchdog if this process was started as one, and reports whether it was.
func Main() bool {
	playsParts.Store(true)
	if len(os.Args) < 2 || os.Args[1] != watchdogCommand {
		return false
	}
	watch(os.Stdin)
	return true
}

// Watchdog is a process that kills platc's plugins if platc itself is killed. They have process groups of their own,
// and would go on changing infrastructure after the lock had passed to someone else.
// It is a last resort, so a run goes on without it.
type Watchdog struct {
	mu    sync.Mutex
	cmd   *exec.Cmd
	input io.WriteCloser
}

// Update tells the watchdog which plugins run now. Pulumi's host keeps their ids to itself.
func (w *Watchdog) Update() {
	if !playsParts.Load() {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	processes, err := ps.Processes()
	if err != nil {
		return
	}
	var ids []string
	for _, process := range processes {
		if process.PPid() == os.Getpid() && isPlugin(process) {
			ids = append(ids, strconv.Itoa(process.Pid()))
		}
	}
	if w.cmd == nil && (len(ids) == 0 || w.start() != nil) {
		return
	}
	_, _ = fmt.Fprintln(w.input, strings.Join(ids, " "))
}

func (w *Watchdog) start() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, watchdogCommand)
	cmdutil.RegisterProcessGroup(cmd)
	if w.input, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	w.cmd = cmd
	return nil
}

// Dismiss ends the watchdog before it can act.
func (w *Watchdog) Dismiss() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cmd != nil {
		_ = w.cmd.Process.Kill()
		_ = w.cmd.Wait()
		w.cmd = nil
	}
}

// isPlugin goes by the first fifteen bytes of a name, which is all that Linux keeps.
// A plugin that is a script may have become another program.
func isPlugin(process ps.Process) bool {
	name := process.Executable()
	return strings.HasPrefix(name, "pulumi-resource") || strings.HasPrefix(name, "pulumi-language") || hasMark(process.Pid(), "")
}

// watch reads lists of plugins until platc's end of the pipe closes, and kills those on the last.
func watch(input io.Reader) {
	var last string
	for lines := bufio.NewReader(input); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			break
		}
		last = line
	}
	for field := range strings.FieldsSeq(last) {
		id, err := strconv.Atoi(field)
		if err != nil {
			continue
		}
		// A plugin may have ended since, and its id gone to another program.
		if process, err := ps.FindProcess(id); err != nil || process == nil || !isPlugin(process) {
			continue
		}
		kill(id)
	}
}

// kill ends a process and its group. Either may be gone already.
func kill(id int) {
	_ = cmdutil.KillChildren(id)
	if process, err := os.FindProcess(id); err == nil {
		_ = process.Kill()
	}
}
