# Every function of the jobspec language, with some of its edges.

variable "key" { type = string }
variable "ciphertext" { type = string }
variable "from_environment" { default = 1 }

job "functions" {
  task "t" {
    config {
      environment = var.from_environment

      abs      = abs(-1.5)
      ceil     = ceil(1.1)
      floor    = floor(-1.1)
      log      = log(8, 2)
      max      = max([1, "3", 2]...)
      min      = min(1, 0.5)
      parseint = parseint("-ff", 16)
      pow      = pow(2, 0.5)
      signum   = signum(-3)

      chomp         = chomp("a\r\n\n")
      format        = format("%v %#v %5.2f %q %t %x %e %05d %-5s| %[1]v %%", [1], "a", 1.234, "q", true, 255, 1234.5, 42, "l")
      formatdate    = formatdate("EEE, DD MMM YYYY hh:mm ZZZ", "2018-01-02T23:12:01Z")
      formatlist    = formatlist("%s-%s", ["a", "b"], "c")
      indent        = indent(2, "a\nb\n")
      join          = join(",", [1, true], ["x"])
      lower         = lower("ÄB")
      regex_replace = [regex_replace("abc", "(b)", "[$1]"), regex_replace("a b", "\\b", "|"), regex_replace("a\nb", "(?m)^", "> ")]
      replace       = [replace("a/b/", "/b/", "c"), replace("ab", "", "-")]
      reverse       = reverse("añb")
      split         = [split(",", "a,,b"), split(",", "")]
      strlen        = strlen("é🙂")
      strrev        = strrev("abc")
      substr        = [substr("hello", 1, 2), substr("hello", -3, -1)]
      timeadd       = timeadd("2020-01-01T00:00:00Z", "36h")
      title         = title("hello wORLD a-b")
      trim          = trim("?!a?", "!?")
      trimprefix    = trimprefix("aab", "a")
      trimspace     = trimspace(" a\n")
      trimsuffix    = trimsuffix("abb", "b")
      upper         = upper("${attr.a}")

      chunklist       = chunklist([1, 2, 3], 2)
      coalesce        = [coalesce(null, "", "a"), coalesce(1, "a")]
      coalescelist    = coalescelist([], [1])
      compact         = compact(["a", null, ""])
      concat          = concat([1], ["a"], [])
      contains        = [contains(["a"], "a"), contains([1], "1")]
      distinct        = distinct([1, "1", 2])
      element         = element([1, 2, 3], 5)
      flatten         = flatten([[1, [2]], 3])
      index           = index(["a", "b"], 1)
      keys            = keys({ b = 1, a = 2 })
      length          = [length([1]), length(convert({ a = 1 }, map(number)))]
      lookup          = [lookup({ a = 1 }, "a", 2), lookup({ a = 1 }, "b", 2)]
      merge           = merge(null, { a = 1, b = 1 }, { b = [2] })
      range           = [range(2), range(3, 1), range(0, 1, 0.25)]
      setintersection = setintersection([1, 2], [2, 3])
      setproduct      = [setproduct(["a"], [2, 1]), setproduct(convert(["a"], set(string)), [2, 1])]
      setunion        = setunion([1], ["a"])
      slice           = slice([1, 2, 3], 1, 2)
      sort            = sort([10, 9])
      values          = values({ b = 1, a = 2 })
      zipmap          = zipmap(["a"], [1])

      can     = [can([][0]), can(name)]
      convert = [convert([1, "a"], list(any)), convert({ a = "1" }, map(number))]
      try     = [try(var.nope, 1), try(a.b, 1), try([[2]]...)]

      base64decode = base64decode("w6k=")
      base64encode = base64encode("é")
      csvdecode    = csvdecode("a,b\n1,\"2,3\"")
      jsondecode   = jsondecode("{\"a\": [1.50, null, {}]}")
      jsonencode   = jsonencode({ a = "<&>", b = null, c = 1.50 })
      urlencode    = urlencode("a b/é")
      yamldecode   = yamldecode("a: &x {k: 1}\nb:\n  <<: *x\n  c: [yes, 0x1f, 2001-01-01, ~]")
      yamlencode   = yamlencode({ a = [1, "2", null, "two\nlines"], b = {} })

      bcrypt     = bcrypt("a", 4)
      md5        = md5("a")
      rsadecrypt = rsadecrypt(var.ciphertext, var.key)
      sha1       = sha1("a")
      sha256     = sha256("a")
      sha512     = sha512("a")
      uuidv4     = uuidv4()
      uuidv5     = uuidv5("dns", "example.com")

      cidrhost    = cidrhost("10.0.0.0/8", -1)
      cidrnetmask = cidrnetmask("10.0.0.0/12")
      cidrsubnet  = cidrsubnet("fd00::/56", 8, 2)
      cidrsubnets = cidrsubnets("10.0.0.0/8", 4, 4, 8)

      abspath    = abspath("a")
      basename   = basename("a/b.txt")
      dirname    = dirname("a/b.txt")
      file       = file("testdata/corners.txt")
      filebase64 = filebase64("testdata/functions.nomad.hcl")
      fileexists = [fileexists("testdata/corners.txt"), fileexists("corners.txt")]
      fileset    = fileset(".", "**/*.txt")
      pathexpand = pathexpand("~/a")
    }
  }
}
