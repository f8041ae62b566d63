# Features of a Nomad client. An older one drops a field that it does not know,
# so it runs the task without the feature or fails after placement. Each rule is
# triggered by a value, since stored jobs carry every default.
#
# Where a server's own constraint always keeps such clients out, the rule is in
# nomad.hcl alone.

## Identities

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

## Tasks

rule "task-action" {
  when   = task.action != null
  reason = "defines an action"
  client = ">= 1.7.0"
}

# Any group constraint on nomad.version makes a server leave out its own for this.
rule "task-schedule" {
  when   = task.schedule != null
  client = ">= 1.8.0"
}

rule "task-consul" {
  when   = task.consul != null
  client = ">= 1.7.0"
}

rule "artifact-insecure" {
  when   = artifact.insecure
  client = ">= 1.8.0"
}

rule "artifact-chown" {
  when   = artifact.chown
  client = ">= 1.9.2"
}

rule "restart-render-templates" {
  when   = task.restart.render_templates
  client = ">= 1.6.2"
}

rule "logs-disabled" {
  when = task.logs.disabled
  require {
    capability = "client.logs_disabled"
    version    = ">= 1.5.5"
  }
}

rule "resources-memory-max" {
  when = task.resources.memory_max > 0
  require {
    capability = "client.memory_max"
    version    = ">= 1.1.0"
  }
}

# A server's own bound is below the first release that has the field.
rule "resources-numa" {
  when   = task.resources.numa.affinity != "" && task.resources.numa.affinity != "none"
  client = ">= 1.7.0"
}

rule "resources-secrets" {
  when   = task.resources.secrets > 0
  client = ">= 1.8.3"
}

## Templates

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

## The runtime environment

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

## Groups and networks

rule "stop-on-client-after" {
  when   = group.disconnect.stop_on_client_after > 0
  client = ">= 1.8.0"
}

rule "max-run-duration" {
  when   = group.max_run_duration > 0
  client = ">= 2.0.3"
}

rule "network-hostname" {
  when   = network.hostname != ""
  client = ">= 1.1.5"
}

rule "network-cni-args" {
  when   = network.cni.args != null
  client = ">= 1.8.2"
}

rule "network-dns-interpolation" {
  when   = mentions(network.dns, "$${")
  reason = "has a runtime reference in network.dns"
  client = ">= 1.3.0"
}

## Volumes

rule "csi-per-alloc" {
  when   = volume.type == "csi" && volume.per_alloc
  client = ">= 1.1.0"
}

rule "host-volume-per-alloc" {
  when   = volume.type != "csi" && volume.per_alloc
  client = ">= 1.5.0"
}

rule "csi-modes" {
  when   = volume.type == "csi" && (volume.access_mode != "" || volume.attachment_mode != "")
  client = ">= 1.1.0"
}

rule "volume-mount-selinux-label" {
  when   = volume_mount.selinux_label != ""
  client = ">= 1.8.0"
}

rule "csi-plugin-health-timeout" {
  when   = !contains([0, 30], task.csi_plugin.health_timeout)
  client = ">= 1.1.15, < 1.2.0 || >= 1.2.9, < 1.3.0 || >= 1.3.2"
}

rule "csi-plugin-stage-dir" {
  when   = !contains(["", "/local/csi"], task.csi_plugin.stage_publish_base_dir)
  client = ">= 1.3.3"
}

## Services and checks

rule "service-address" {
  when   = service.address != ""
  client = ">= 1.3.0"
}

rule "service-alloc-ipv6" {
  when   = service.address_mode == "alloc_ipv6"
  reason = "sets address_mode to alloc_ipv6"
  client = ">= 1.10.4"
  also { when = check.address_mode == "alloc_ipv6" }
}

rule "service-tagged-addresses" {
  when   = service.tagged_addresses != null
  client = ">= 1.4.0"
}

rule "service-weights" {
  when   = service.weights != null
  client = ">= 1.9.2"
}

rule "service-kind" {
  when   = service.kind != ""
  client = ">= 1.10.3"
}

rule "service-on-update" {
  when   = service.on_update != "" && service.on_update != "require_healthy"
  client = ">= 1.1.0"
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

## Consul

rule "consul-namespace" {
  when   = group.consul.namespace != ""
  client = ">= 1.1.0"
}

rule "consul-cluster" {
  when   = group.consul.cluster != "" && group.consul.cluster != "default"
  client = ">= 1.7.0"
}

rule "sidecar-disable-tcp-check" {
  when   = service.connect.sidecar_service.disable_default_tcp_check
  client = ">= 1.1.0"
}

rule "sidecar-meta" {
  when   = service.connect.sidecar_service.meta != null
  client = ">= 1.5.4"
}

# Any group constraint on nomad.version makes a server leave out its own for this.
rule "transparent-proxy" {
  when   = service.connect.sidecar_service.proxy.transparent_proxy != null
  client = ">= 1.8.0"
}

rule "upstream-local-bind-address" {
  when   = upstream.local_bind_address != ""
  client = ">= 1.1.0"
}

rule "upstream-mesh-gateway" {
  when   = upstream.mesh_gateway.mode != ""
  client = ">= 1.1.1"
}

rule "upstream-destination-namespace" {
  when   = upstream.destination_namespace != ""
  client = ">= 1.2.9, < 1.3.0 || >= 1.3.2"
}

rule "upstream-config" {
  when   = upstream.config != null
  client = ">= 1.5.0"
}

rule "upstream-destination-peer" {
  when   = upstream.destination_peer != ""
  client = ">= 1.6.2"
}

rule "upstream-destination-type" {
  when   = upstream.destination_type != ""
  client = ">= 1.6.2"
}

rule "upstream-local-bind-socket-path" {
  when   = upstream.local_bind_socket_path != ""
  client = ">= 1.6.2"
}

rule "upstream-local-bind-socket-mode" {
  when   = upstream.local_bind_socket_mode != ""
  client = ">= 1.6.2"
}

rule "upstream-destination-partition" {
  when   = upstream.destination_partition != ""
  client = ">= 1.7.7"
}

rule "terminating-gateway" {
  when   = service.connect.gateway.terminating != null
  client = ">= 1.0.4"
}

rule "mesh-gateway" {
  when   = service.connect.gateway.mesh != null
  client = ">= 1.1.1"
}

rule "gateway-dns-discovery" {
  when   = service.connect.gateway.proxy.envoy_dns_discovery_type != ""
  client = ">= 1.0.4"
}

## Vault

rule "vault-disable-file" {
  when   = task.vault.disable_file
  client = ">= 1.6.0"
}

rule "vault-role" {
  when   = task.vault.role != ""
  client = ">= 1.7.0"
}

rule "vault-allow-token-expiration" {
  when   = task.vault.allow_token_expiration
  client = ">= 1.7.3"
}
