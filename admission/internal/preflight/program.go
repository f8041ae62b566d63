package preflight

import (
	"path"
	"slices"
	"strings"

	"github.com/tacit/tacit/admission/spec"
)

// shellWords are commands that only a shell has.
var shellWords = []string{"eval", "exec", "exit", "export", "set", "source", "unset"}

// checkProgram checks the file that the driver runs, if it lies in the task's folder.
func (t *task) checkProgram() {
	for _, mount := range t.VolumeMounts {
		t.files.add(t.destination(spec.Value(mount.Destination)), true)
	}
	t.checkWorkDir()
	program, _ := t.Config[t.driver.File].(string)
	launched := t.driver.File == "command" // a jar or an image is opened only once the task has started
	file, known := t.locate(program, true)
	if known && (strings.HasSuffix(program, "/") && !strings.Contains(file, " ") || isStockFolder(file) && isComputed(program)) {
		t.report(finding{code: codeMissingFile, certain: launched, path: t.option(t.driver.File)}, "Task %q runs %.200q, which is a folder. Name a file in it.", t.Name, program)
		return
	}
	inTask := path.Join(".", file) // a driver tries an absolute path there too
	if known && launched {
		t.checkScript(inTask)
	}
	if !known || strings.Contains(file, " ") || t.mayHave(inTask) || t.mayHave(path.Join("local", inTask)) {
		return
	}
	if !inOwnFolder(inTask) && !strings.HasPrefix(program, "./") { // it is the host's, unless it is plainly meant to be the task's
		if meant := t.files.named(path.Base(file)); meant != "" && !path.IsAbs(file) {
			t.report(finding{code: codeMissingFile, path: t.option(t.driver.File)},
				"Task %q runs %.200q, but its file of that name is %.200q, where the driver does not look. Give that path.", t.Name, program, meant)
		} else if launched && slices.Contains(shellWords, file) {
			t.report(finding{code: codeMissingFile, certain: t.aloneInFolder(), path: t.option(t.driver.File)},
				`Task %q runs %q, which only a shell has. Run /bin/sh, with "-c" and the command line in args.`, t.Name, file)
		}
		return
	}
	onHost := !inOwnFolder(file) || t.Config["work_dir"] != nil // the driver looks there next
	t.report(finding{code: codeMissingFile, certain: launched && t.aloneInFolder() && !onHost, path: t.option(t.driver.File)},
		"Task %q runs %.200q, but no artifact, template or dispatch payload of the task puts that file there.%s",
		t.Name, program, spec.DidYouMean(inTask, written(t.files.exact)))
}

// checkWorkDir checks a work_dir in the task's folder. Only raw_exec does not make it.
func (t *task) checkWorkDir() {
	written, _ := t.Config["work_dir"].(string)
	if t.Driver != "raw_exec" || !strings.HasPrefix(written, "${") {
		return
	}
	if folder, known := t.locate(written, true); known && inOwnFolder(folder) && !isStockFolder(folder) &&
		(t.files.exact[folder] || !t.mayHave(folder) && !t.files.hasBelow(folder)) {
		t.report(finding{code: codeMissingFile, certain: t.aloneInFolder(), path: t.option("work_dir")},
			"Task %q starts in %.200q, but no artifact or template of the task makes that folder. Use ${NOMAD_TASK_DIR} itself.", t.Name, written)
	}
}

// checkScript checks a command that one of the task's templates writes.
func (t *task) checkScript(file string) {
	if slices.Contains([]string{".bat", ".cmd", ".com", ".exe"}, strings.ToLower(path.Ext(file))) {
		return // Windows needs no #!
	}
	at, opening := -1, ""
	for i, template := range t.Templates {
		if written := t.destination(*template.DestPath); written == file || written == "local/"+file {
			if opening = t.openings[i]; at >= 0 {
				return // either may win
			}
			at = i
		}
	}
	if opening == "" || opening == "#" || strings.HasPrefix(opening, "\x7fELF") {
		return
	}
	f := finding{code: codeScriptStart, path: t.Path.Item("Templates", at).Field("EmbeddedTmpl"), span: spec.Span{Line: 1}}
	f.certain = t.Driver != "exec2" // which starts a command through other programs
	line, _, _ := strings.Cut(opening, "\n")
	interpreter, isScript := strings.CutPrefix(line, "#!")
	switch interpreter = strings.TrimLeft(interpreter, " \t"); {
	case !isScript:
		t.report(f, `Task %q runs %.200q, but the template does not start with "#!", so the system cannot run it. Put a line such as #!/bin/sh first, with no space or blank line before it. <<-EOT removes a heredoc's indent, and -}} the line break after an action.`, t.Name, file)
	case strings.HasSuffix(interpreter, "\r"):
		f.certain = f.certain && !strings.ContainsAny(interpreter, " \t") // otherwise an argument has it
		t.report(f, "Task %q runs %.200q, whose first line ends in a carriage return, which the system takes for a part of the command. Save the text with Unix line endings.", t.Name, file)
	case interpreter != "" && interpreter[0] != '/':
		t.report(f.doubted(), "Task %q runs %.200q, whose first line names its interpreter without a leading slash, and the system searches no PATH for it. Write a whole path, such as #!/bin/sh.", t.Name, file)
	}
}

// checkNulls looks for the one character that no process can be given. What a
// driver that runs no file of its own makes of it is not known.
func (t *task) checkNulls() {
	report := func(path spec.Path) {
		t.report(finding{code: codeNullCharacter, certain: t.driver.File != "", path: path},
			"Task %q has a null character in an argument or a variable, and no process can be started with one. Remove it.", t.Name)
	}
	var faulty []string
	for name, value := range t.Env {
		if strings.Contains(value, "\x00") {
			faulty = append(faulty, name)
		}
	}
	if len(faulty) > 0 {
		report(t.Path.Field("Env").Field(slices.Min(faulty)))
	}
	for i, arg := range elements(t.Config["args"]) {
		if text, _ := arg.(string); strings.Contains(text, "\x00") {
			report(t.option("args").Index(i))
		}
	}
}
