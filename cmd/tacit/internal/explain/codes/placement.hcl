# Where work may run, and whether it can.

code "fits-no-node" {
  means   = "No node can run one of the job's groups. Each node fails a constraint, yours or Tacit's, or lacks the driver, network, volume or datacenter. The job is valid, but would wait."
  given   = "nodes that all run Linux"
  example = <<-EOT
    constraint {
      attribute = "$${attr.kernel.name}"
      value     = "plan9"
    }
  EOT
  remedy  = "The report says which check excludes which nodes. Loosen that check, or upgrade or add nodes."
}

code "no-room" {
  means   = "Some nodes are eligible for a group, but they could not hold it even when idle. Either no node is large enough for one allocation, or the count cannot fit. The job is valid, but would wait."
  given   = "nodes with less than 9 TB of disk"
  example = <<-EOT
    ephemeral_disk {
      size = 9000000
    }
  EOT
  remedy  = "Ask for no more than the largest size in the finding, lower the count, or add nodes. If a static port limits the count, use a dynamic port."
}

code "invalid-runner" {
  means   = "A runner block does not parse, or has a class, label or strategy that is malformed."
  example = <<-EOT
    runner {
      classes = ["--gpu"]
    }
  EOT
  remedy  = "Write a class as \"name\", \"-name\", \"key:value\" or \"-key:value\". The finding lists the strategies."
}

code "unknown-profile" {
  means   = "A runner block names a profile that the configuration does not define."
  example = <<-EOT
    runner {
      profile = "gpu"
    }
  EOT
  remedy  = "Correct the name, or add a profile block to the file given to -config."
}

code "contradictory-targets" {
  means   = "A runner block asks for two things that no node can have together. One of them may come from the profile that the block uses."
  example = <<-EOT
    runner {
      classes = ["gpu", "-gpu"]
    }
  EOT
  remedy  = "Remove one of the two."
}

code "invalid-parallel" {
  means   = "A parallel block names a group that the job lacks, has a malformed pin, or is not allowed here."
  example = <<-EOT
    parallel {
      groups = ["sever"]
    }
  EOT
  remedy  = "Put the block in a batch or service job, and list each group once."
}
