code "template-syntax" {
  means   = "A template's data is not a valid Go template with the block's delimiters. A client kills the task before it starts."
  example = <<-EOT
    template {
      destination = "local/id"
      data        = "{{ env \"NOMAD_ALLOC_ID\" }"
    }
  EOT
  remedy  = "Mend the line. If the braces are meant for another program, such as Prometheus, set left_delimiter and right_delimiter."
}

code "template-unknown-function" {
  means   = "A template calls a function that no client has. That kills the task, even in a branch that never runs. It is only a warning while some client is newer than the releases that Tacit knows."
  example = <<-EOT
    template {
      destination = "local/mode"
      data        = "{{ env \"MODE\" | default \"fast\" }}"
    }
  EOT
  remedy  = "Correct the name. Sprig's functions start with sprig_."
}

code "template-call" {
  means   = "A template has a call that fails whenever it runs, such as one with the wrong arguments. This is an error if the call always runs, and a warning inside a condition."
  example = <<-EOT
    template {
      destination = "local/next"
      data        = "{{ add 1 (env \"NOMAD_ALLOC_INDEX\") }}"
    }
  EOT
  remedy  = "Give the function what it takes. A value that is piped in is the last argument, and env gives a string, which parseInt converts."
}

code "template-env" {
  means   = "A template with env = true writes a line that is not NAME=value, which kills the task. It is a warning where the template's data could still mend the line."
  example = <<-EOT
    template {
      destination = "local/app.env"
      env         = true
      data        = "WORKERS: 4"
    }
  EOT
  remedy  = "Write NAME=value, and close each quote on its line. Pipe a value through toJSON to quote it."
}

code "template-denied-function" {
  means   = "A template calls plugin, writeToFile or executeTemplate, which clients deny by default. Where nodes advertise their settings this is a constraint instead."
  example = <<-EOT
    template {
      destination = "local/name"
      data        = "{{ plugin \"/bin/hostname\" }}"
    }
  EOT
  remedy  = "Do without the function, or take it out of function_denylist in the clients' template block."
}

code "template-sandbox" {
  means   = "A template's source, or a file that it reads, lies outside the allocation's folder, which clients forbid by default. Where nodes advertise their settings this is a constraint instead."
  example = <<-EOT
    template {
      destination = "local/app.conf"
      source      = "/srv/app.tpl"
    }
  EOT
  remedy  = "Put the text in the job with data = file(\"app.tpl\"), or set disable_file_sandbox in the clients' template block."
}

code "template-source" {
  means   = "A template has both source and data, or its source is a file that nothing puts in the task's folder. A client does not see the files beside the jobspec."
  example = <<-EOT
    template {
      destination = "local/app.conf"
      source      = "app.tpl"
    }
  EOT
  remedy  = "Put the text in the job with data = file(\"app.tpl\"), or fetch the file with an artifact block."
}

code "template-vault" {
  means   = "A template reads from Vault, but its task has no vault block and so no token. It retries and never starts."
  example = <<-EOT
    template {
      destination = "secrets/word"
      data        = "{{ with secret \"kv/data/shop\" }}{{ .Data.data.word }}{{ end }}"
    }
  EOT
  remedy  = "Add a vault block to the task, its group or the job."
}

code "template-variable" {
  means   = "A template or a secret block reads a Nomad variable that needs an ACL policy. Without that policy the task waits for ever. This is a warning, or an error if no variable can have that path."
  example = <<-EOT
    template {
      destination = "secrets/word"
      data        = "{{ with nomadVar \"nomad/jobs/other\" }}{{ .word }}{{ end }}"
    }
  EOT
  remedy  = "Keep the variable at nomad/jobs/JOB, or at the group or task below that. If a policy grants the path, set meta { tacit_skip = \"template-variable\" }."
}

code "unknown-reference" {
  means   = "A $${...} names something that the task does not have. In config, that kills the task. In a service's name or an artifact's source, the text stays as it is written. This is only a warning if the client's own environment may have the name."
  example = <<-EOT
    config {
      image = "web:$${TAG}"
    }
  EOT
  remedy  = "Correct the name, write var.NAME for a variable of the jobspec, or set it in an env block. For a shell's variable, leave out the braces."
}

code "reference-syntax" {
  means   = "A string in config is not a valid HCL template, so the task dies when the client reads it. The usual causes are a shell's expansions and curl's formats."
  example = <<-EOT
    config {
      image = "web:1"
      args  = ["--write-out", "%%%{http_code}"]
    }
  EOT
  remedy  = "Escape the sequence once more: write a third $ or % in front of it."
}

code "unwritable-destination" {
  means   = "A template or an artifact would be written over a folder, or below a file. It is a warning if two templates write one file."
  example = <<-EOT
    template {
      destination = "local/"
      data        = "a"
    }
  EOT
  remedy  = "Name a file as the destination."
}

code "missing-file" {
  means   = "A task runs a file in its own folder, or starts in a folder there, but nothing puts it there. No artifact, template or dispatch payload writes it. This is only a warning if another task or a sticky disk could supply the file."
  example = <<-EOT
    config {
      command = "local/run.sh"
    }
  EOT
  remedy  = "Correct the path, or add the block that writes the file."
}

code "script-start" {
  means   = "A task's command is a file that a template writes, and its first two characters are not #!. The system cannot run it: a client reports \"exec format error\". A first line that ends in a carriage return, or names its interpreter by a relative path, gives \"no such file or directory\"."
  example = <<-EOT
    config {
      command = "local/run.sh"
    }
    template {
      destination = "local/run.sh"
      data        = "echo hello"
    }
  EOT
  remedy  = "Start the text with a line such as #!/bin/sh. In an indented heredoc, write <<-EOT, which removes the indent."
}

code "artifact-checksum" {
  means   = "An artifact's checksum cannot be verified. Either no file can have that checksum, or the artifact is fetched as a folder."
  example = <<-EOT
    artifact {
      source = "https://example.com/app.tgz?checksum=sha256:1f3a"
    }
  EOT
  remedy  = "Give the type and the whole digest, as sha256sum prints it. With a checksum, leave mode out."
}

code "artifact-source" {
  means   = "A client cannot fetch the artifact's source. Clients fetch with git, hg, gcs, s3, http and https, and never copy a local file."
  example = <<-EOT
    artifact {
      source = "./app.tgz"
    }
  EOT
  remedy  = "Give a URL. Put a small file in the job with a template block."
}

code "service-port" {
  means   = "A group's service or check names a port that the group's network does not have. The client then fails the allocation. For a check with provider = \"nomad\" this is only a warning: the check never passes."
  example = <<-EOT
    service {
      name = "shop"
      port = "www"
    }
  EOT
  remedy  = "Declare the port in the group's network block, or correct the label."
}

code "service-address-mode" {
  means   = "The address_mode of a service or check asks for an address that does not exist. An allocation on the host's network has no address of its own, and some drivers give none. In a task's own service this is a warning: the task runs, but the service is not registered."
  example = <<-EOT
    service {
      name         = "shop"
      provider     = "nomad"
      address_mode = "alloc"
    }
  EOT
  remedy  = "Remove address_mode, or give the group a bridge network and register the service in the group."
}

code "service-name" {
  means   = "A task's service has a name that is not a DNS label once the client fills in its references. The client then refuses the task."
  example = <<-EOT
    meta {
      role = "my_shop"
    }
    service {
      name = "$${NOMAD_META_role}"
    }
  EOT
  remedy  = "Use at most 63 letters, digits and dashes."
}

code "driver-port" {
  means   = "A task's ports or port_map names a port that the driver cannot map, so the task dies at its start."
  example = <<-EOT
    config {
      image = "web:1"
      ports = ["http"]
    }
  EOT
  remedy  = "Declare the port in the group's network block and list its label in ports. Replace port_map by the port's \"to\"."
}

code "network-setting" {
  means   = "A setting does not suit the group's network mode. A hostname needs a network namespace. In a group that has one, Docker refuses a container's own DNS servers, host name and MAC address."
  example = <<-EOT
    network {
      hostname = "shop"
    }
  EOT
  remedy  = "Set mode = \"bridge\", and give hostname and dns in the group's network block."
}

code "null-character" {
  means   = "An argument or an environment variable has a null character, with which no process can be started."
  example = <<-EOT
    env {
      SEPARATOR = "\u0000"
    }
  EOT
  remedy  = "Remove the character, or encode the value."
}

code "preflight-incomplete" {
  means   = "The job has so many template actions, runtime references or faults that preflight left some of it unread."
  remedy  = "Mend the faults that are shown. Split a very large template, or fetch it as an artifact."
}

code "node-reference" {
  means  = "A task reads $${attr.x} or $${meta.x}, so it goes only to nodes that have that name. On any other node the task would die. This is a constraint, not a fault."
  remedy = "If no node fits, correct the name or give the nodes that meta. The job's own meta is $${NOMAD_META_x}."
}

code "runtime-variable" {
  means  = "A task reads a name that older clients lack, so it goes only to newer clients. An example is $${node.pool}. This is a constraint, not a fault."
  remedy = "If no node fits, upgrade the clients or do without the name."
}

code "template-consul" {
  means  = "A template always reads from Consul, so its task goes only to nodes with a Consul agent. This is a constraint, not a fault."
  remedy = "If no node fits, run Consul beside the clients, or read from Nomad with nomadService and nomadVar."
}
