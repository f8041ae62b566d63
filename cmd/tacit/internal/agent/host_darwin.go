package agent

import "golang.org/x/sys/unix"

func probeHost() (h host) {
	h.kernelArch, h.kernelVersion = kernel()
	h.osVersion, _ = unix.Sysctl("kern.osproductversion")
	h.memoryBytes, _ = unix.SysctlUint64("hw.memsize")
	hz, _ := unix.SysctlUint64("hw.cpufrequency") // Apple's own processors do not say
	h.mhz = int(hz / 1e6)
	return h
}
