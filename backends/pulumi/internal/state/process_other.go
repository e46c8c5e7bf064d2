//go:build !linux && !darwin && !windows

package state

// Nothing is known of other systems' processes, so no lock clears itself there.

func readSystem() system { return system{} }

func readProcess(int) process { return process{} }
