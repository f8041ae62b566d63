# The steps around judging.

code "amendment-failed" {
  means  = "Tacit could not apply a part of the operator's policy, such as a change block. The job is refused, so that it does not run unchecked."
  remedy = "Try again. If it goes on failing, give the operator the name that the finding shows."
}
