package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// dieWithParent stops a server also when the test binary panics or is killed.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// dropRoot makes cmd run as another user if this is root, for programs that
// refuse root.
func dropRoot(cmd *exec.Cmd) error {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	if openToAll(cmd.Path) && openToAll(filepath.Dir(cmd.Dir)) {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		return os.Chown(cmd.Dir, nobody, nobody)
	}
	// The program is under root's home. In a user namespace it can have another
	// id and still read root's files.
	mapping := []syscall.SysProcIDMap{{ContainerID: nobody, HostID: 0, Size: 1}}
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
	cmd.SysProcAttr.UidMappings, cmd.SysProcAttr.GidMappings = mapping, mapping
	return nil
}

func openToAll(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.Mode()&0o001 == 0 {
		return false
	}
	parent := filepath.Dir(path)
	return parent == path || openToAll(parent)
}
