job "periodic" {
  type = "batch"
  periodic {
    crons            = ["*/15 * * * *", "@daily"]
    time_zone        = "Europe/Prague"
    prohibit_overlap = true
  }
  group "g" {
    reschedule {
      attempts       = 3
      interval       = "10m"
      delay          = "30s"
      delay_function = "exponential"
      max_delay      = "5m"
    }
    task "t" {
      driver = "raw_exec"
      config { command = "/bin/true" }
      template {
        data        = "x"
        destination = "local/once"
        once        = true
      }
    }
  }
}
