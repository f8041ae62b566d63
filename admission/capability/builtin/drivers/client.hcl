# This is no task driver. It holds the client features that something other than
# a Nomad client may have, so that it can advertise them: taskdriver.client.<name>.
driver "client" {
  fingerprint = "attr.nomad.version"
}
