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
