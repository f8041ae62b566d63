code "syntax-error" {
  means   = "The text is not well-formed HCL. Tacit sets the faulty argument or block aside and checks the rest."
  example = "region = \"eu"
  remedy  = "Mend the line that is named. Most often a quote, a bracket or a brace is missing."
}

code "hcl1-syntax" {
  means   = "The text uses a form of HCL1, which current Nomad releases do not read."
  example = <<-EOT
    meta {
      "team.name" = "web"
    }
  EOT
  remedy  = "Write it in HCL2, as the message shows. A block whose keys hold dots becomes a map: meta = { \"team.name\" = \"web\" }."
}

code "unrendered-template" {
  means   = "The file holds a placeholder for a tool such as Nomad Pack, Levant, Jinja or Terraform's templatefile."
  example = "count = [[ .count ]]"
  remedy  = "Render the template first, and check the result."
}

code "foreign-text" {
  means   = "The file holds text that is no part of a jobspec: a merge conflict, a Markdown fence, a terminal's colours or an invisible character."
  example = "<<<<<<< HEAD"
  remedy  = "Remove that text."
}

code "invalid-encoding" {
  means  = "The file is binary, or is not in UTF-8, UTF-16 or UTF-32."
  remedy = "Save it as UTF-8. If it is compressed, unpack it first."
}

code "invalid-json" {
  means   = "The text starts as JSON, but is not one well-formed JSON object."
  example = "{\"ID\": \"web\",}"
  remedy  = "Mend the place that is named. JSON has no comments and no comma after the last item."
}

code "crlf-heredoc" {
  means  = "A heredoc's lines end in CRLF. Nomad keeps the carriage returns in its text, which breaks shell scripts."
  remedy = "Save the file with LF line endings, unless the task runs on Windows."
}

code "missing-job" {
  means   = "The file holds no job."
  example = "variable \"image\" {}"
  remedy  = "Add a job block, or name another file."
}

code "unknown-argument" {
  means   = "A block has an argument that it does not take. If the name is plainly a misspelling, Tacit checks the rest of the job as if it were spelt right."
  example = "cuont = 2"
  remedy  = "Correct the name, or move the argument to the block that takes it. tacit job validate -fix corrects a name that has one near match."
}

code "unknown-block" {
  means   = "A block holds another block that it does not take."
  example = "netwrok {}"
  remedy  = "Correct the name, or move the block. tacit job validate -fix corrects a name that has one near match."
}

code "missing-argument" {
  means   = "A block lacks an argument without which it cannot be read."
  example = "scaling {}"
  remedy  = "Add the argument that is named."
}

code "invalid-label" {
  means   = "A block lacks its label, or has a label that it does not take. The label is the quoted name after the block's type."
  example = "group {}"
  remedy  = "Add or remove the label, as in group \"web\" { ... }."
}

code "unsuitable-value" {
  means   = "A value is not of the type that its argument takes."
  example = "priority = \"high\""
  remedy  = "Give a value of the type that is named. To use a variable, write var. before its name."
}

code "repeated-definition" {
  means   = "An argument, a block, a variable or a local is given twice, and only one is allowed."
  example = <<-EOT
    update {}
    update {}
  EOT
  remedy  = "Merge the two, or remove one."
}

code "misread-setting" {
  means   = "Nomad accepts this setting, but does something that you probably did not mean."
  example = "constraint { set_contains_any = \"a,b\" }"
  remedy  = "Write it as the message shows."
}

code "invalid-expression" {
  means   = "An expression cannot be worked out, such as a call with the wrong arguments."
  example = "region = upper()"
  remedy  = "Mend the expression as the message says."
}

code "undefined-name" {
  means   = "The jobspec refers to a variable or a local that it does not declare."
  example = "region = var.region"
  remedy  = "Correct the name, or declare it in a variable or locals block."
}

code "unknown-function" {
  means   = "The jobspec calls a function that Nomad's HCL does not have."
  example = "region = uper(\"eu\")"
  remedy  = "Correct the name. Some of Terraform's functions, such as templatefile, do not exist in Nomad."
}

code "file-access" {
  means   = "A jobspec that was sent to a server as text calls a function, such as file, that would read the server's own files."
  example = "region = file(\"region.txt\")"
  remedy  = "Submit the job with the command line, which reads the files where they are, or pass the value as a variable."
}

code "no-workspace-value" {
  means   = "A map is looked up by workspace.name, and has no key for this workspace."
  example = "region = { prod = \"eu\" }[workspace.name]"
  remedy  = "Add the key, or choose another workspace with -workspace."
}

code "unset-variable" {
  means   = "A variable has no default, and was given no value."
  example = "variable \"image\" {}"
  remedy  = "Give it a default, pass -var or -var-file, or name the job's var_files in .tacit.hcl."
}

code "undeclared-variable" {
  means  = "A flag or a variable file gives a value for a variable that the jobspec does not declare."
  remedy = "Correct the name. If several jobs share the variable file, pass -hcl2-strict=false."
}

code "invalid-variable" {
  means   = "A variable's value is not of its type or fails its validation, or its declaration is faulty."
  example = <<-EOT
    variable "count" {
      type    = number
      default = "many"
    }
  EOT
  remedy  = "Mend the value or the declaration."
}

code "unused-variable-input" {
  means  = "A -var flag or a variable file sets no variable. It is empty or malformed, or the job is API JSON, which has no variables."
  remedy = "Write the flag as -var name=value, fill the file, or leave it out."
}

code "limit-exceeded" {
  means  = "Reading the job would take more text, memory, steps or nesting than the limits allow."
  remedy = "Simplify the job, or raise the limit in the limits block of Tacit's configuration. The finding names the limit."
}

code "internal-error" {
  means  = "Tacit failed while it evaluated the job. This is a fault in Tacit."
  remedy = "Please report it, with the job."
}

code "no-verdict" {
  means  = "With -remote, the server gave no verdict on the job. It could not be reached, refused the caller, failed, or is not a Tacit server."
  remedy = "Check -address and -token, or leave out -remote to check the job locally."
}
