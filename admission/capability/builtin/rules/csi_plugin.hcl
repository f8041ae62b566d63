rule "csi-plugin-health-timeout" {
  when   = !contains([0, 30], task.csi_plugin.health_timeout)
  client = ">= 1.1.15, < 1.2.0 || >= 1.2.9, < 1.3.0 || >= 1.3.2"
}

rule "csi-plugin-stage-dir" {
  when   = !contains(["", "/local/csi"], task.csi_plugin.stage_publish_base_dir)
  client = ">= 1.3.3"
}
