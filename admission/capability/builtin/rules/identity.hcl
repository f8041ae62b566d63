rule "identity" {
  when   = identity.name != "" && identity.name != "default"
  reason = "has identity \"${identity.name}\""
  native = "always"
  scope  = "group"
  client = ">= 1.7.0-a"
  also {
    when   = service.identity != null
    reason = "gives service \"${service.name}\" an identity"
  }
}

rule "identity-env" {
  when   = identity.env
  client = ">= 1.5.0"
}

rule "identity-file" {
  when   = identity.file
  client = ">= 1.5.0"
}

# A server guards named identities, but not these fields of the default one,
# whose audience it always resets.
rule "identity-ttl" {
  when   = (identity.name == "" || identity.name == "default") && identity.ttl > 0
  client = ">= 1.7.0"
}

rule "identity-change" {
  when   = (identity.name == "" || identity.name == "default") && (identity.change_mode != "" || identity.change_signal != "")
  client = ">= 1.7.0"
}

rule "identity-filepath" {
  when   = identity.filepath != ""
  client = ">= 1.9.0"
}
