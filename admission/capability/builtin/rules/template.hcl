rule "template-wait" {
  when   = template.wait != null
  client = ">= 1.2.4"
}

rule "template-uid" {
  when   = template.uid != null
  client = ">= 1.3.3"
}

rule "template-gid" {
  when   = template.gid != null
  client = ">= 1.3.3"
}

rule "template-change-script" {
  when   = template.change_script != null
  client = ">= 1.3.4"
}

rule "template-run-on-first-render" {
  when   = template.change_script.run_on_first_render
  client = ">= 2.0.5"
}

rule "template-error-on-missing-key" {
  when   = template.error_on_missing_key
  client = ">= 1.4.3"
}

rule "template-once" {
  when   = template.once
  client = ">= 1.10.2"
}

rule "template-nomad-var" {
  when   = mentions(template.data, "nomadVar") && calls(template, "nomadVar.*")
  reason = "reads Nomad variables in a template"
  client = ">= 1.4.0"
}

rule "template-sprig" {
  when   = mentions(template.data, "sprig_") && calls(template, "sprig_.*")
  reason = "calls a sprig_ function in a template"
  client = ">= 1.3.0"
}

# Here it is the newer clients that fail.
rule "template-sprig-removed" {
  when   = mentions(template.data, "sprig_") && calls(template, "sprig_(env|expandenv|getHostByName|now|uuidv4|date(_in_zone|_modify|InZone|Modify)?|htmlDate(InZone)?|rand(Alpha|AlphaNum|Ascii|Bytes|Numeric))")
  reason = "calls a sprig_ function that newer clients no longer have"
  client = ">= 1.3.0, < 1.10.2"
}
