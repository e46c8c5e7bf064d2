package testbed

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// Family gives a process and its descendants, parents first. Without Linux's /proc it finds no descendants.
func Family(pid int) []int {
	children := map[int][]int{}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, name := range stats {
		stat, _ := os.ReadFile(name) // a process that has ended leaves nothing to scan
		var child, parent int
		var state string
		// The program's name, which stands between these fields, may hold anything.
		fields := bytes.Join([][]byte{stat[:max(0, bytes.IndexByte(stat, '('))], stat[bytes.LastIndexByte(stat, ')')+1:]}, nil)
		if _, err := fmt.Sscan(string(fields), &child, &state, &parent); err == nil {
			children[parent] = append(children[parent], child)
		}
	}
	family := []int{pid}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i]]...)
	}
	return family
}
