package shell

import "syscall"

// dieWithParent covers the moment between the start of a command and the watchdog hearing of it.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
