naming {
  template     = "mcp_{server}_{tool}"
  fold_hyphens = true
}

server "github" {
  command         = "npx"
  args            = ["-y", "@modelcontextprotocol/server-github"]
  env             = { GITHUB_PERSONAL_ACCESS_TOKEN = "${GITHUB_TOKEN}" }
  required        = false
  connect_timeout = "1m"
  call_timeout    = "30s"
  approval        = "writes"

  tools {
    include             = ["create_issue", "list_*"]
    resources           = true
    require_description = false
  }

  prompts { enabled = false }
  sampling { enabled = true }
}
