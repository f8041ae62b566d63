job "parameterized" {
  type = "batch"
  parameterized {
    payload       = "required"
    meta_required = ["input"]
    meta_optional = ["format"]
  }
  group "g" {
    count = 2
    task "t" {
      driver = "raw_exec"
      config { command = "/bin/true" }
      dispatch_payload { file = "input.json" }
    }
    task "cleanup" {
      driver = "raw_exec"
      config { command = "/bin/true" }
      lifecycle { hook = "poststop" }
    }
  }
}
