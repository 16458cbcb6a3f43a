# Every key of the native format.
variables_file = "vars.env"
plugin_dir     = "plugins"

naming {
  template     = "{server}__{tool}"
  max_length   = 48
  fold_hyphens = true
}

server "filesystem" {
  alias             = "fs"
  enabled           = false
  required          = false
  command           = "npx"
  args              = ["-y", 1.10, "${env("ROOT", "/srv")}/data", "$${LITERAL} $HOME"]
  env               = { STATE = "${home()}/.cache", DEBUG = true }
  cwd               = "work"
  env_file          = "${HOME}/fs.env"
  inherit_env       = "scrubbed"
  pass_env          = ["AWS_*"]
  unset_env         = ["AWS_PROFILE"]
  protocol          = "2025-11-25"
  connect_timeout   = "15s"
  call_timeout      = "1m30s"
  max_message_bytes = 1048576
  lazy              = true
  idle_timeout      = "5m"
  approval          = "writes"
  redact_results    = true
  expose            = false

  tools {
    include             = ["read_*"]
    exclude             = ["/^read_media_/"]
    approve             = ["read_secret"]
    rename              = { read_file = "cat" }
    resources           = true
    prompts             = true
    require_description = false
  }

  sandbox {
    private_home = true
    read         = ["/srv"]
    write        = ["out"]
    hosts        = ["*.example.com"]
    tcp          = [443]
  }

  sampling {
    enabled         = true
    model           = "small"
    allowed_models  = ["small"]
    max_tokens_cap  = 100
    max_rpm         = 2
    max_tool_rounds = 0
    timeout         = "1s"
  }

  elicitation {
    enabled = false
    timeout = "1m"
  }
}

server "docs" {
  url      = "https://${DOCS_HOST}/mcp"
  headers  = { X-Key = file("secrets/key") }
  protocol = "auto"

  transport "sse" {}
  auth "oauth" {}
  tools { include = [] }

  tls {
    ca_file   = "ca.pem"
    cert_file = "me.pem"
    key_file  = "me.key"
    insecure  = true
  }
}

server "jobs" {
  transport "queue" {
    topic = "${TOPIC}"
    id    = 9007199254740993
    none  = null
    empty = []
    retry { delays = [-1.50, true] }
  }
}

plugin "queue" {
  path     = "bin/queue"
  sha256   = "ABABABABABABABABABABABABABABABABABABABABABABABABABABABABABABABAB"
  env      = { REGION = "${REGION}" }
  pass_env = ["QUEUE_*"]

  sandbox { hosts = ["queue.example.com:5671"] }
}

plugin "sigv4" {
  source     = "https://downloads.example.com/sigv4/{version}/sigv4_{os}_{arch}.tar.gz"
  version    = "1.2.0"
  public_key = "RWQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
}

approver "webhook" { url = "${HOOK}" }

audit {
  path      = "audit.jsonl"
  arguments = true
}

client "ci" {
  token   = "${CI_TOKEN}"
  servers = ["docs"]

  approves_own_calls = true
}
