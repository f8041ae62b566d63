rule "short-alloc-id" {
  when   = mentions(task.config, "NOMAD_SHORT_ALLOC_ID") || mentions(task.env, "NOMAD_SHORT_ALLOC_ID") || mentions(task.meta, "NOMAD_SHORT_ALLOC_ID")
  reason = "uses NOMAD_SHORT_ALLOC_ID"
  client = ">= 1.3.0"
  also { when = mentions(template.data, "NOMAD_SHORT_ALLOC_ID") }
  also { when = mentions(service.name, "NOMAD_SHORT_ALLOC_ID") || mentions(service.tags, "NOMAD_SHORT_ALLOC_ID") || mentions(service.meta, "NOMAD_SHORT_ALLOC_ID") }
}

rule "task-api" {
  when   = (mentions(task.config, "api.sock") || mentions(task.env, "api.sock")) && matches(jsonencode([task.config, task.env]), "(secrets|SECRETS_DIR\\W*)/api[.]sock")
  reason = "uses the task API's socket"
  client = ">= 1.5.0"
  also { when = mentions(template.data, "api.sock") && matches(template.data, "(secrets|SECRETS_DIR\\W*)/api[.]sock") }
}

rule "unix-addr" {
  when   = task.env.NOMAD_UNIX_ADDR == null && (mentions(task.config, "NOMAD_UNIX_ADDR") || mentions(task.env, "NOMAD_UNIX_ADDR"))
  reason = "uses NOMAD_UNIX_ADDR"
  client = ">= 1.10.3"
  also { when = mentions(template.data, "NOMAD_UNIX_ADDR") && task.env.NOMAD_UNIX_ADDR == null }
}
