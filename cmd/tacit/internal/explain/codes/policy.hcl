# What an operator's hooks, image checks and decision log find.

code "hook-failed" {
  means  = "A hook, an outside check that the operator set up, gave no usable answer. It was down, too slow, or said something that Tacit cannot read. The job is refused, unless the hook has on_error = \"warn\"."
  remedy = "Try again, or tell the operator. The job itself may be sound."
}

code "image-missing" {
  means   = "The task's registry has no image of that name, so the task could never start."
  given   = "a configuration whose images block lists registry.example"
  example = <<-EOT
    config {
      image = "registry.example/app:1.4.22"
    }
  EOT
  remedy  = "Correct the name or the tag, or push the image first."
}

code "image-unverified" {
  means   = "The operator's verify command refused the image, most often because it is not signed with the operator's key."
  given   = "a configuration whose images block has a verify command"
  example = <<-EOT
    config {
      image = "registry.example/app:unsigned"
    }
  EOT
  remedy  = "Sign the image, or use one that is signed."
}

code "image-unchecked" {
  means   = "Tacit could not look up an image. Its registry was down, refused Tacit's credentials, or led to a host that the operator does not list. The job is refused, unless the images block has on_error = \"warn\"."
  given   = "a configuration whose images block lists a registry that is down"
  example = <<-EOT
    config {
      image = "registry.example/app:1.4.2"
    }
  EOT
  remedy  = "Check the image's name, since some registries hide a missing image behind the status 401. Then try again, or tell the operator."
}

code "image-undecided" {
  means   = "The image's name is not known until the task starts, so Tacit cannot check the image. This is an error if the operator verifies images, and otherwise a warning."
  given   = "a configuration whose images block lists registry.example"
  example = <<-EOT
    config {
      image = "registry.example/app:$${meta.app_version}"
    }
  EOT
  remedy  = "Write the image out, or build its name from a variable of the jobspec."
}

code "decision-not-logged" {
  means  = "The server could not write this verdict to its decision log, for example because the disk is full. The verdict stands, and the server's own log has the line."
  remedy = "Tell the operator. Nothing is wrong with the job."
}
