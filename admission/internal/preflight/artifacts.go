package preflight

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	nomad "github.com/hashicorp/nomad/api"

	"github.com/tacit/tacit/admission/internal/taskenv"
	"github.com/tacit/tacit/admission/spec"
)

// checkArtifacts also notes the files that are there before any template is read.
func (t *task) checkArtifacts() {
	if p := t.job.ParameterizedJob; t.DispatchPayload != nil && (t.job.Dispatched || p != nil && p.Payload != "forbidden") {
		t.files.add(t.destination("local/"+t.DispatchPayload.File), false)
	}
	t.fetchedInto = make(set, len(t.Artifacts))
	for i, a := range t.Artifacts {
		at, source := t.Path.Item("Artifacts", i), t.fill(*a.GetterSource, false)
		f := finding{code: codeArtifactSource, certain: true, path: at.Field("GetterSource")}
		if why := unfetchable(source); why != "" {
			t.report(f, "An artifact of task %q %s.", t.Name, why)
		}
		t.checkLeftAsIs(f.path, *a.GetterSource, "source")
		t.checkLeftAsIs(at.Field("GetterOptions").Field("checksum"), a.GetterOptions["checksum"], "checksum")
		t.checkChecksum(at, a, source)
		if strings.HasPrefix(source, "http") && slices.ContainsFunc(slices.Collect(maps.Values(a.GetterHeaders)), hasLineBreak) {
			f.path = at.Field("GetterHeaders")
			t.report(f, "An artifact of task %q has a line break in a header, so no request can be sent. If the value comes from a file, use chomp.", t.Name)
		}

		destination := t.destination(*a.RelativeDest)
		if name := plainFile(a, source); name != "" && destination != "" {
			t.files.add(path.Join(destination, name), false)
			t.fetchedInto[destination] = true
		} else {
			t.files.add(destination, true)
		}
		if *a.GetterMode == "file" && isStockFolder(destination) && isPlainFile(a, source) {
			t.report(finding{code: codeDestination, certain: true, path: at.Field("RelativeDest")},
				`An artifact of task %q has mode "file", so it would be written over a folder. Name a file, or remove the mode.`, t.Name)
		}
	}
}

// checkChecksum checks what a server does not: a checksum in the source's query, or
// one that references make. An option overrides the query.
func (t *task) checkChecksum(at spec.Path, a *nomad.TaskArtifact, source string) {
	option := a.GetterOptions["checksum"]
	checksum := t.fill(option, false)
	f := finding{code: codeArtifactChecksum, certain: true, path: at.Field("GetterOptions").Field("checksum")}
	if option == "" {
		_, rest, _ := strings.Cut(source, "?")
		rest, _, _ = strings.Cut(rest, "#")
		query, _ := url.ParseQuery(rest)
		checksum, f.path = query.Get("checksum"), at.Field("GetterSource")
	}
	switch {
	case checksum == "", taskenv.HasGap(checksum):
	case *a.GetterMode == "dir" && isPlainFile(a, source):
		t.report(f, `An artifact of task %q has a checksum and mode "dir", but only a file or an archive can be verified. Remove the mode.`, t.Name)
	case (option == "" || isComputed(option)) && !mayMatch(strings.TrimSpace(checksum)):
		t.report(f, "An artifact of task %q has the checksum %.140q, which no file can have. Write md5:, sha1:, sha256: or sha512:, then the whole digest in hexadecimal.", t.Name, checksum)
	}
}

// mayMatch reports whether some file has a checksum. Without a type, the length tells it.
func mayMatch(checksum string) bool {
	kind, digits, typed := strings.Cut(strings.ToLower(checksum), ":")
	if !typed {
		digits = kind
	}
	digest, err := hex.DecodeString(digits)
	actual := map[int]string{16: "md5", 20: "sha1", 32: "sha256", 64: "sha512"}[len(digest)]
	return kind == "file" || err == nil && actual != "" && (!typed || kind == actual)
}

func hasLineBreak(text string) bool { return strings.ContainsAny(text, "\r\n") }

// checkLeftAsIs looks for names that a client would not replace. At the start of
// the text that is fatal; further on, a server might still answer.
func (t *task) checkLeftAsIs(at spec.Path, text, setting string) {
	for offset, name := range plainReferences(text) {
		presence, family := t.lookup(name)
		if offset == 0 {
			t.requireName(name, presence, family, "an artifact's "+setting)
		}
		f := finding{code: codeUnknownReference, certain: presence == absent && offset == 0, path: at, span: spec.Span{Text: "${" + name + "}"}}
		if presence >= doubtful && !t.full(f) {
			hint, _ := t.hint(name, family)
			t.report(f, "An artifact of task %q has ${%.120s} in its %s, but nothing gives that name before the download, so a client would leave it as it is.%s", t.Name, name, setting, hint)
		}
	}
}

// unfetchable says why no client can fetch a source, without quoting it, since it
// may hold a password. It is empty if one may.
func unfetchable(source string) string {
	const remedy = "; a client fetches only with git, hg, gcs, s3, http and https"
	certain, _ := taskenv.Split(source)
	start, whole := certain[0], !taskenv.HasGap(source)
	scheme, rest, found := strings.Cut(start, ":")
	hasScheme := found && (strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, ":")) && !strings.ContainsAny(scheme, "/@ ")
	switch {
	case source == "", !hasScheme && strings.Contains(start, "@"): // the server refuses the one; the other may be for git
		return ""
	case hasScheme && !slices.Contains(getters, strings.ToLower(scheme)):
		return fmt.Sprintf("would be fetched with %.40q", scheme) + remedy
	case !whole || strings.HasPrefix(rest, ":"):
		return ""
	}
	u, err := url.Parse(source)
	switch failure, _ := errors.AsType[*url.Error](err); {
	case failure != nil:
		return fmt.Sprintf("has a source that is no URL: %.120v", failure.Err)
	case hasScheme && u.Host == "" && strings.HasPrefix(u.Scheme, "http"):
		return "has a source without a host"
	case !hasScheme && !slices.ContainsFunc(getterHosts, func(host string) bool { return strings.Contains(source, host) }):
		return `has a path for its source, and a client copies no local file. Give a URL, such as "https://example.com/app.tgz"`
	}
	return ""
}

// isPlainFile reports whether an artifact is certainly one file that is not unpacked.
func isPlainFile(a *nomad.TaskArtifact, source string) bool {
	u, err := url.Parse(source)
	if err != nil || taskenv.HasGap(source) || u.Scheme != "http" && u.Scheme != "https" || strings.HasSuffix(u.Path, "/") || u.Path == "" {
		return false
	}
	given := func(option string) bool { return u.Query().Has(option) || a.GetterOptions[option] != "" }
	return !given("archive") && !given("filename") && !strings.Contains(u.Path, "//") &&
		!slices.Contains(archives, strings.ToLower(path.Ext(u.Path)))
}

// plainFile returns the name that an artifact gets in its destination, if that is certain.
func plainFile(a *nomad.TaskArtifact, source string) string {
	if *a.GetterMode != "any" || !isPlainFile(a, source) {
		return ""
	}
	u, _ := url.Parse(source)
	return path.Base(u.Path)
}
