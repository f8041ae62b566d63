package form

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

const imageWords = `an image reference, such as "redis:7" or "registry.example/team/app:1.2", with its path in lower case`

func isDockerImage(text string) bool {
	text = strings.TrimPrefix(text, "https://") // the only scheme that the driver takes
	if strings.Contains(text, hole) {
		return !strings.ContainsFunc(text, unicode.IsSpace)
	}
	return isReference(text)
}

// isPodmanImage leaves an image that names a transport other than a registry to the plugin.
func isPodmanImage(text string) bool {
	transport, _, _ := strings.Cut(text, ":")
	if slices.Contains([]string{"oci", "oci-archive", "docker-archive", "docker-daemon", "containers-storage", "dir", "http", "https"}, transport) {
		return true
	}
	return isReference(strings.TrimPrefix(text, "docker://"))
}

// isReference follows the grammar [host/]folder[/folder...][:tag][@digest]. The tests hold it
// to github.com/distribution/reference, which would add over 1 ms to the start of every command.
func isReference(text string) bool {
	name, digest, pinned := strings.Cut(text, "@")
	if pinned && !isDigest(digest) {
		return false
	}
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		if !isTag(name[colon+1:]) {
			return false
		}
		name = name[:colon]
	}
	if host, path, found := strings.Cut(name, "/"); found && isRegistry(host) {
		name = path
	}
	return all(strings.SplitSeq(name, "/"), isFolder)
}

const (
	digits       = "0123456789"
	lowerOrDigit = digits + "abcdefghijklmnopqrstuvwxyz"
	alphanumeric = lowerOrDigit + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func isDigest(text string) bool {
	hash, sum, _ := strings.Cut(text, ":")
	return madeOf(sum, digits+"abcdef") && len(sum) == map[string]int{"sha256": 64, "sha384": 96, "sha512": 128}[hash]
}

func isTag(text string) bool {
	const longest = 128
	return madeOf(text, alphanumeric+"_.-") && len(text) <= longest && text[0] != '.' && text[0] != '-'
}

func isRegistry(text string) bool {
	if colon := strings.LastIndexByte(text, ':'); colon >= 0 && madeOf(text[colon+1:], digits) {
		text = text[:colon]
	}
	if address, bracketed := strings.CutPrefix(text, "["); bracketed {
		address, closed := strings.CutSuffix(address, "]")
		return closed && madeOf(address, digits+"abcdefABCDEF:")
	}
	return all(strings.SplitSeq(text, "."), func(label string) bool {
		return madeOf(label, alphanumeric+"-") && strings.Trim(label, "-") == label
	})
}

func isFolder(text string) bool {
	separators := strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(lowerOrDigit, r) })
	return text != "" && strings.Trim(text, "._-") == text &&
		all(separators, func(s string) bool { return s == "." || s == "_" || s == "__" || madeOf(s, "-") })
}

// madeOf reports whether a text has some of these characters, and no other.
func madeOf(text, characters string) bool {
	return text != "" && strings.TrimLeft(text, characters) == ""
}

func all(texts iter.Seq[string], sound func(string) bool) bool {
	for text := range texts {
		if !sound(text) {
			return false
		}
	}
	return true
}
