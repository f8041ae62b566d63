package agent

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

func probeHost() (h host) {
	v := windows.RtlGetVersion()
	h.osVersion = fmt.Sprintf("%d.%d.%d", v.MajorVersion, v.MinorVersion, v.BuildNumber)
	h.kernelVersion = h.osVersion
	if key, err := registry.OpenKey(registry.LOCAL_MACHINE, `HARDWARE\DESCRIPTION\System\CentralProcessor\0`, registry.QUERY_VALUE); err == nil {
		defer key.Close()
		mhz, _, _ := key.GetIntegerValue("~MHz")
		h.mhz = int(mhz)
	}
	// The system call for this takes a raw pointer.
	output, _ := exec.Command("powershell", "-NoProfile", "-Command", "(Get-CimInstance Win32_ComputerSystem).TotalPhysicalMemory").Output()
	h.memoryBytes, _ = strconv.ParseUint(strings.TrimSpace(string(output)), 10, 64)
	return h
}

func freeSpace(dir string) (free uint64, err error) {
	path, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(path, &free, nil, nil)
	}
	if err != nil {
		return 0, fmt.Errorf("measuring the free space in %s: %w", dir, err)
	}
	return free, nil
}
