rule "service-checks" {
  when   = service.provider == "nomad" && service.check != null
  reason = "has Nomad check service \"${service.name}\""
  native = "unless-identical"
  scope  = "group"
  client = ">= 1.4.0"
}

rule "check-on-update" {
  when   = check.on_update != "" && check.on_update != "require_healthy"
  client = ">= 1.1.0"
}

rule "check-tls-skip-verify" {
  when   = service.provider == "nomad" && check.tls_skip_verify
  client = ">= 1.9.6"
}

rule "check-body" {
  when   = check.body != ""
  client = ">= 1.1.0"
}

rule "check-tls-server-name" {
  when   = check.tls_server_name != ""
  client = ">= 1.6.0"
}

rule "check-failures-before-warning" {
  when   = check.failures_before_warning > 0
  client = ">= 1.7.3"
}

rule "check-notes" {
  when   = check.notes != ""
  client = ">= 1.8.1"
}
