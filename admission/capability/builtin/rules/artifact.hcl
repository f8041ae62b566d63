rule "artifact-insecure" {
  when   = artifact.insecure
  client = ">= 1.8.0"
}

rule "artifact-chown" {
  when   = artifact.chown
  client = ">= 1.9.2"
}
