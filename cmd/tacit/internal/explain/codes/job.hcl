# What a Nomad server refuses or warns of.

code "invalid-job" {
  means   = "The JSON has no job, or has null where a block belongs."
  example = <<-EOT
    {"Job": {"ID": "web", "TaskGroups": [null]}}
  EOT
  remedy  = "Fill in the block, or take it out of its list."
}

code "job-too-large" {
  means  = "The job would take too much memory to check. A name or a constraint counts once for each group, task or allocation that it applies to."
  remedy = "The finding names the limit. Shorten the names, use fewer constraints or labels, or split the job."
}

code "too-many-findings" {
  means  = "There are more findings than one answer shows."
  remedy = "Mend the ones that are shown, and validate again."
}

code "unreadable-input" {
  means  = "A file or folder that was named cannot be read, is too large, or holds no job."
  remedy = "Check the path and its permissions."
}

code "missing-value" {
  means   = "A setting that Nomad requires is empty or absent."
  example = <<-EOT
    artifact {
      destination = "local/app"
    }
  EOT
  remedy  = "Add the setting that the finding names."
}

code "unknown-value" {
  means   = "A setting takes one of a few words, and the job gives another."
  example = <<-EOT
    restart {
      mode = "retry"
    }
  EOT
  remedy  = "Use one of the words that the finding lists."
}

code "invalid-value" {
  means   = "A value does not have the form that its setting takes, such as a file mode or an address range."
  example = <<-EOT
    template {
      data        = "x"
      destination = "local/x"
      perms       = "rw-r--r--"
    }
  EOT
  remedy  = "Write the value in the form that the finding shows."
}

code "value-range" {
  means   = "A number, duration or text is too small or too large for its setting."
  example = <<-EOT
    resources {
      memory = 4
    }
  EOT
  remedy  = "Use a value within the range that the finding gives."
}

code "conflicting-settings" {
  means   = "The job has two settings that exclude each other."
  example = <<-EOT
    resources {
      cpu   = 500
      cores = 2
    }
  EOT
  remedy  = "Remove or change one of the two."
}

code "invalid-name" {
  means   = "A name holds characters that Nomad does not allow there, or is too long."
  example = <<-EOT
    task "web/api" {
      driver = "docker"
      config {
        image = "web:1"
      }
    }
  EOT
  remedy  = "Rename it. Letters, digits and dashes suit nearly every name."
}

code "duplicate-name" {
  means   = "Two blocks have the same name, or write the same file."
  example = <<-EOT
    action "flush" {
      command = "/bin/flush"
    }
    action "flush" {
      command = "/bin/purge"
    }
  EOT
  remedy  = "Rename or remove one of them."
}

code "empty-block" {
  means   = "A job has no group, a group has no task, or a template has no text."
  example = <<-EOT
    group "idle" {}
  EOT
  remedy  = "Fill in the block, or remove it."
}

code "missing-region" {
  means   = "The job sets its region to an empty string."
  example = <<-EOT
    region = ""
  EOT
  remedy  = "Name a region, or remove the setting to use the server's own."
}

code "priority-range" {
  means   = "The job's priority is below 1 or above the highest that the server allows, which is 100 by default."
  example = <<-EOT
    priority = 200
  EOT
  remedy  = "Lower the priority. If Nomad's job_max_priority is higher, give the same number to max_priority in Tacit's admission block."
}

code "too-many-allocations" {
  means   = "The counts of the job's groups add up to more than the server allows, which is 50,000 by default."
  example = <<-EOT
    count = 60000
  EOT
  remedy  = "Lower the counts or split the job. If Nomad's job_max_count is higher, give the same number to max_count in Tacit's admission block."
}

code "wrong-job-type" {
  means   = "A block or setting does not apply to this type of job. A job without a type is a service."
  example = <<-EOT
    periodic {
      crons = ["@daily"]
    }
  EOT
  remedy  = "Change the job's type, or remove the block."
}

code "deprecated-setting" {
  means   = "The job uses a setting that Nomad has replaced or no longer acts on. A later release may refuse it."
  example = <<-EOT
    network {
      mbits = 10
    }
  EOT
  remedy  = "Use what the finding names instead, or remove the setting."
}

code "ignored-setting" {
  means   = "The setting is accepted and then has no effect."
  example = <<-EOT
    resources {
      disk = 500
    }
  EOT
  remedy  = "Use what the finding names instead, or remove the setting."
}

code "needs-enterprise" {
  means   = "The job uses a feature that only Nomad Enterprise has. It is a warning, because your cluster may be licensed."
  example = <<-EOT
    vault {
      cluster = "finance"
    }
  EOT
  remedy  = "Remove the feature unless the cluster runs Nomad Enterprise."
}

code "invalid-schedule" {
  means   = "A cron expression does not parse, or a time zone is not known."
  example = <<-EOT
    type = "batch"
    periodic {
      crons = ["every day"]
    }
  EOT
  remedy  = "Give minute, hour, day, month and weekday, as in \"0 3 * * *\", and a zone such as \"Europe/Prague\"."
}

code "invalid-constraint" {
  means   = "A constraint or affinity has an unknown operator, a malformed target or value, or stands in the wrong block."
  example = <<-EOT
    constraint {
      attribute = "$${attr.kernel.version}"
      operator  = "version"
      value     = "newest"
    }
  EOT
  remedy  = "Correct the part that the finding names. distinct_hosts and distinct_property belong in a job or a group."
}

code "unknown-target" {
  means   = "A constraint or affinity reads something that no node can have. Nomad accepts it, and it never matches."
  example = <<-EOT
    affinity {
      attribute = "$${kernel.name}"
      value     = "linux"
    }
  EOT
  remedy  = "Start the target with attr. or meta., or use one of a node's own fields, such as $${node.class}."
}

code "reserved-constraint-name" {
  means   = "A constraint's name starts with \"nomad-\", which marks the implicit constraints that Tacit adds."
  example = <<-EOT
    constraint "nomad-mine" {
      distinct_hosts = true
    }
  EOT
  remedy  = "Rename the constraint."
}

code "invalid-resources" {
  means   = "The settings of a resources block contradict each other."
  example = <<-EOT
    resources {
      memory     = 512
      memory_max = 256
    }
  EOT
  remedy  = "Keep memory_max at or above memory, and secrets at or below it. A numa block may name only devices that the task asks for."
}

code "logs-exceed-disk" {
  means   = "A task's log files could fill the group's ephemeral disk, which is 300 MB by default."
  example = <<-EOT
    logs {
      max_files     = 10
      max_file_size = 50
    }
  EOT
  remedy  = "Keep fewer or smaller logs, or raise size in the group's ephemeral_disk block."
}

code "scaling-range" {
  means   = "A group's count lies outside its scaling range, or the range is empty."
  example = <<-EOT
    count = 8
    scaling {
      min = 1
      max = 5
    }
  EOT
  remedy  = "Keep min <= count <= max."
}

code "invalid-restart" {
  means   = "A restart block asks for attempts that cannot happen."
  example = <<-EOT
    restart {
      attempts = 10
      delay    = "1m"
      interval = "5m"
    }
  EOT
  remedy  = "Make interval at least attempts times delay. Mode \"delay\" needs at least one attempt."
}

code "invalid-reschedule" {
  means   = "A reschedule block is both limited and unlimited, or its attempts do not fit into its interval."
  example = <<-EOT
    reschedule {
      attempts = 3
      interval = "1h"
    }
  EOT
  remedy  = "To limit the attempts of a service, also set unlimited = false. Make interval long enough for all the delays."
}

code "invalid-update" {
  means   = "The settings of an update or migrate block leave no way for it to succeed."
  example = <<-EOT
    update {
      min_healthy_time = "10m"
      healthy_deadline = "5m"
    }
  EOT
  remedy  = "Keep min_healthy_time < healthy_deadline < progress_deadline, and kill_timeout within progress_deadline. auto_promote needs a canary."
}

code "update-risk" {
  means   = "A deployment will probably not go as you expect: it replaces every allocation at once, or waits for a promotion by hand."
  example = <<-EOT
    count = 2
    update {
      max_parallel = 4
    }
  EOT
  remedy  = "Keep max_parallel below count. Set auto_promote in all groups that have canaries, or in none."
}

code "duplicate-port" {
  means   = "Two ports of a group have the same label or the same static number."
  example = <<-EOT
    network {
      port "http" { static = 8080 }
      port "admin" { static = 8080 }
    }
  EOT
  remedy  = "Give each port its own label and number."
}

code "unknown-port" {
  means   = "A service, check or proxy names a port that the group does not declare."
  example = <<-EOT
    service {
      name = "web"
      port = "http"
    }
  EOT
  remedy  = "Declare the port in the group's network block, or correct the label."
}

code "unknown-task" {
  means   = "A service or check names a task that its group lacks, or needs to name one and does not."
  example = <<-EOT
    service {
      name = "web"
      check {
        type     = "script"
        task     = "wbe"
        command  = "/bin/check"
        interval = "10s"
        timeout  = "2s"
      }
    }
  EOT
  remedy  = "Set task to the label of one of the group's tasks."
}

code "unknown-volume" {
  means   = "A task mounts a volume that its group does not declare."
  example = <<-EOT
    volume_mount {
      volume      = "data"
      destination = "/data"
    }
  EOT
  remedy  = "Add a volume block with that label to the group, with type \"host\" or \"csi\"."
}

code "invalid-volume" {
  means   = "The settings of a volume contradict each other, or the group's count."
  example = <<-EOT
    count = 2
    volume "data" {
      type            = "csi"
      source          = "db"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }
  EOT
  remedy  = "Follow the finding. A volume that only one allocation can use needs count = 1 or per_alloc = true."
}

code "invalid-service-name" {
  means   = "A service's name is not a DNS label, or a name that Consul Connect uses has capitals."
  example = <<-EOT
    service {
      name = "web_api"
    }
  EOT
  remedy  = "Use at most 63 lower-case letters, digits and dashes, with no dash at either end."
}

code "invalid-check" {
  means   = "A health check lacks what its type needs, or has a setting that does not suit it."
  example = <<-EOT
    service {
      name = "web"
      check {
        type     = "tcp"
        interval = "10s"
        timeout  = "2s"
      }
    }
  EOT
  remedy  = "Give a tcp, http or grpc check a port, and a group's script check a task. Remove settings that the finding names."
}

code "address-mode" {
  means   = "The address_mode of a service or check is not allowed where the block stands. Only a task's service can use \"driver\", and only a group's service can use \"alloc\"."
  example = <<-EOT
    service {
      name         = "web"
      address_mode = "driver"
    }
  EOT
  remedy  = "Use \"host\", or move the service. A port given by number needs address_mode = \"driver\" in a task's service."
}

code "needs-consul" {
  means   = "A service with provider = \"nomad\" uses a feature that only Consul has."
  example = <<-EOT
    service {
      name     = "web"
      provider = "nomad"
      connect {
        sidecar_service {}
      }
    }
  EOT
  remedy  = "Set provider = \"consul\", or remove the feature."
}

code "invalid-connect" {
  means   = "A service's Consul Connect settings contradict each other or the service's place in the job."
  example = <<-EOT
    service {
      name = "web"
      connect {}
    }
  EOT
  remedy  = "Keep Connect services in the group, and give each exactly one of sidecar_service, gateway and native = true. The finding has the particulars."
}

code "connect-network" {
  means   = "A Consul Connect proxy needs a network namespace, and the group's network gives it none."
  example = <<-EOT
    service {
      name = "web"
      connect {
        sidecar_service {}
      }
    }
  EOT
  remedy  = "Give the group one network block, with mode = \"bridge\"."
}

code "invalid-connect-gateway" {
  means   = "A Consul Connect gateway lacks a part that it needs, or has parts that contradict each other."
  example = <<-EOT
    service {
      name = "edge"
      connect {
        gateway {
          ingress {}
        }
      }
    }
  EOT
  remedy  = "Give the gateway exactly one of ingress, terminating and mesh, and add what the finding names."
}

code "invalid-checksum" {
  means   = "An artifact's checksum has an unknown type or the wrong number of digits."
  example = <<-EOT
    artifact {
      source = "https://example.com/app.tgz"
      options {
        checksum = "sha256:abc"
      }
    }
  EOT
  remedy  = "Write md5:, sha1:, sha256: or sha512:, and then the whole digest in hexadecimal."
}

code "path-escape" {
  means   = "A file would be written outside the allocation's folder."
  example = <<-EOT
    template {
      data        = "x"
      destination = "../../etc/app.conf"
    }
  EOT
  remedy  = "Use a path below local/, secrets/ or ../alloc/."
}

code "invalid-identity" {
  means   = "The settings of a workload identity contradict each other."
  example = <<-EOT
    identity {
      ttl = "1h"
    }
  EOT
  remedy  = "Follow the finding. Only an identity with a name can expire, and filepath needs file = true."
}

code "identity-risk" {
  means   = "A workload identity works, but is less safe or less useful than it should be."
  example = <<-EOT
    identity {
      name = "api"
      aud  = ["api.example"]
    }
  EOT
  remedy  = "Give each named identity one audience and a ttl. If its token is in the environment, set change_mode = \"restart\"."
}

code "invalid-secret" {
  means   = "A secret block does not suit its provider."
  example = <<-EOT
    secret "db" {
      provider = "vault"
      path     = "kv/db"
    }
  EOT
  remedy  = "A Vault secret needs a vault block in the task. The providers \"nomad\" and \"vault\" take config; a plugin takes env."
}
