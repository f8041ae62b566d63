# The files in rules/ hold the features of a Nomad client, and the constraints
# that a Nomad server adds by itself.
#
# An older client drops a field that it does not know, so it runs the task
# without the feature or fails after placement. Such a rule is triggered by a
# value, since a job carries every default. A feature has no rule of its own if a
# server's constraint always keeps old clients out.
#
# A rule marked "native" has exactly a server's text and scope, so that the
# gateway can tell its constraints from the user's.
#
# A file that is listed here is read only once a job meets the condition, which
# keeps a command's start quick. Any other file bears on most jobs, and is read
# in the background while the first job is. The rules for template functions come
# from package templates, under template and sprig.

artifact   = artifact != null
bridge     = network.mode == "bridge"
connect    = service.connect != null
csi_plugin = task.csi_plugin != null
enterprise = task.resources.numa != null || task.schedule != null
network    = network.hostname != "" || network.cni != null || network.dns != null
secrets    = task.vault != null || task.secret != null
sprig      = mentions(template.data, "sprig_")
volume     = volume != null

docker = (task.config.runtime != null || task.config.isolation != null || task.config.pids_limit != null ||
  task.config.ipc_mode != null || task.config.pid_mode != null || task.config.uts_mode != null || task.config.userns_mode != null ||
  task.config.cpu_cfs_period != null || task.config.memory_hard_limit != null || task.config.image_pull_timeout != null ||
  mentions(task.config.volumes, "_DIR}") || mentions(task.config.mount, "_DIR}") || mentions(task.config.mounts, "_DIR}") ||
  task.config.security_opt != null || task.driver == "docker" && mentions(task.config.command, " ") ||
mentions(task.config, "tmpfs") || task.resources.device != null)
