package form

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// named holds the forms that need more than a pattern. Where Linux and Windows
// differ, a form takes what either does.
var named = map[string]Form{
	"absolute_path": {Words: "an absolute path", takes: isAbsolute, partial: true},
	"capability":    {Words: `the name of a Linux capability, such as "net_admin", or "all"`, takes: isCapability},
	"command":       {Words: "the name or path of one program, since no shell reads it. Put arguments in args", takes: isCommand, partial: true},
	"duration":      {Words: `a number with a unit, such as "90s" or "5m"`, takes: parses(time.ParseDuration)},
	"host_entry":    {Words: `a name and an IP address, such as "db:10.0.0.5"`, takes: isHostEntry},
	"image":         {Words: imageWords, takes: isDockerImage, partial: true},
	"ip":            {Words: "an IP address", takes: parses(netip.ParseAddr)},
	"ipv4":          {Words: `an IPv4 address, such as "10.0.0.5"`, takes: func(text string) bool { return net.ParseIP(text).To4() != nil }},
	"ipv6":          {Words: `an IPv6 address, such as "fd00::5"`, takes: func(text string) bool { return net.ParseIP(text) != nil && strings.Contains(text, ":") }},
	"mac":           {Words: `a MAC address, such as "02:42:ac:11:00:02"`, takes: parses(net.ParseMAC)},
	"podman_image":  {Words: imageWords, takes: isPodmanImage},
	"ulimit":        {Words: `a whole number, or a soft and a higher hard limit such as "1024:4096". No limit is "-1"`, takes: isUlimit},
	"volume":        {Words: `"SOURCE:TARGET" or "SOURCE:TARGET:MODE", with an absolute target and a mode such as "ro"`, takes: isVolume},
}

func parses[T any](parse func(string) (T, error)) func(string) bool {
	return func(text string) bool {
		_, err := parse(text)
		return err == nil
	}
}

func isAbsolute(path string) bool {
	return path != "" && strings.ContainsAny(path[:1], `/\`+hole) || hasDrive(path)
}

func hasDrive(path string) bool {
	return len(path) > 1 && unicode.IsLetter(rune(path[0])) && strings.ContainsAny(path[1:2], ":"+hole)
}

// Capabilities are the names of Linux's capabilities, as drivers normalise them.
var Capabilities = []string{
	"audit_control", "audit_read", "audit_write", "block_suspend", "bpf", "checkpoint_restore", "chown", "dac_override",
	"dac_read_search", "fowner", "fsetid", "ipc_lock", "ipc_owner", "kill", "lease", "linux_immutable", "mac_admin",
	"mac_override", "mknod", "net_admin", "net_bind_service", "net_broadcast", "net_raw", "perfmon", "setfcap", "setgid",
	"setpcap", "setuid", "sys_admin", "sys_boot", "sys_chroot", "sys_module", "sys_nice", "sys_pacct", "sys_ptrace",
	"sys_rawio", "sys_resource", "sys_time", "sys_tty_config", "syslog", "wake_alarm",
}

// Capability returns a capability's name as drivers compare it.
func Capability(written string) string {
	return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(written)), "cap_")
}

func isCapability(text string) bool {
	name := Capability(text)
	return name == "" || name == "all" || slices.Contains(Capabilities, name)
}

// programs are those whose name, with a space after it, starts a command line
// and not the name of a file.
var programs = []string{
	"bash", "cat", "cd", "curl", "docker", "echo", "env", "exec", "exit", "java", "ls", "node", "nomad", "npm", "perl",
	"php", "python", "python2", "python3", "ruby", "sh", "sleep", "sudo", "systemctl", "tail", "wget",
}

var programFolders = []string{"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/local/bin/", "/usr/local/sbin/"}

// isCommand refuses only what is plainly written for a shell: a path may hold spaces.
func isCommand(text string) bool {
	if text != strings.TrimSpace(text) || strings.HasPrefix(text, "~/") || len(text) > 1 && text[0] == '$' && unicode.IsLetter(rune(text[1])) {
		return false
	}
	words := strings.Fields(text)
	if len(words) < 2 {
		return true
	}
	cut := strings.LastIndex(words[0], "/") + 1
	if slices.Contains(programs, words[0]) || slices.Contains(programFolders, words[0][:cut]) && !strings.ContainsAny(words[0], hole) {
		return false
	}
	return !slices.ContainsFunc(words[1:], func(word string) bool {
		name := strings.TrimLeft(word, "-")
		isFlag := name != word && name != "" && unicode.IsLetter(rune(name[0]))
		return isFlag || word == "&&" || word == "|"
	})
}

func isHostEntry(text string) bool {
	name, address, _ := strings.Cut(text, ":")
	return name != "" && (address == "host-gateway" || net.ParseIP(strings.Trim(address, "[]")) != nil)
}

func isUlimit(text string) bool {
	first, second, both := strings.Cut(text, ":")
	if !both {
		second = first
	}
	soft, softErr := strconv.ParseInt(first, 10, 64)
	hard, hardErr := strconv.ParseInt(second, 10, 64)
	return softErr == nil && hardErr == nil && uint64(soft) <= uint64(hard) // so -1 is the highest
}

// volumeModes are Docker's and Podman's: either may stand behind the docker driver.
var volumeModes = []string{
	"ro", "rw", "z", "Z", "O", "U", "copy", "nocopy", "cached", "delegated", "consistent", "bind", "rbind", "idmap",
	"shared", "slave", "private", "unbindable", "rshared", "rslave", "rprivate", "runbindable",
	"exec", "noexec", "dev", "nodev", "suid", "nosuid", "noatime", "no-dereference", "upperdir", "workdir", "subpath",
}

func isVolume(text string) bool {
	parts := strings.Split(text, ":")
	isDrive := func(part string) bool { return len(part) == 1 && unicode.IsLetter(rune(part[0])) }
	switch {
	case len(parts) < 2:
		return false
	case strings.Contains(text, `\`), len(parts) > 2 && (isDrive(parts[0]) || isDrive(parts[1])), isDrive(parts[1]):
		return true // a Windows path, where a colon may follow a drive
	case !strings.HasPrefix(parts[1], "/"):
		return false
	case len(parts) == 2 || parts[2] == "":
		return true
	}
	for mode := range strings.SplitSeq(parts[2], ",") {
		if name, _, _ := strings.Cut(mode, "="); !slices.Contains(volumeModes, name) {
			return false
		}
	}
	return true
}
