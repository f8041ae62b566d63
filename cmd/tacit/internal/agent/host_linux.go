package agent

import (
	"os"
	"strconv"
	"strings"
)

func probeHost() (h host) {
	h.kernelArch, h.kernelVersion = kernel()
	h.osName, h.osVersion = setting("/etc/os-release", "=", "ID"), setting("/etc/os-release", "=", "VERSION_ID")
	kB, _ := strconv.ParseUint(strings.TrimSuffix(setting("/proc/meminfo", ":", "MemTotal"), " kB"), 10, 64)
	mhz, _ := strconv.ParseFloat(setting("/proc/cpuinfo", ":", "cpu MHz"), 64)
	h.memoryBytes, h.mhz = kB<<10, int(mhz)

	// The speed in cpuinfo is that of the moment, which an idle core lowers.
	if data, err := os.ReadFile("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"); err == nil {
		kHz, _ := strconv.Atoi(strings.TrimSpace(string(data)))
		h.mhz = max(h.mhz, kHz/1000)
	}
	return h
}

// setting returns the first value of a key in a file of keys and values, or "".
func setting(path, separator, key string) string {
	data, _ := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		if name, value, _ := strings.Cut(line, separator); strings.TrimSpace(name) == key {
			return strings.Trim(value, "\" \t\n")
		}
	}
	return ""
}
