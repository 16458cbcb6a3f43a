server "filesystem" {
  alias           = "fs"
  command         = "npx"
  args            = ["-y", "@modelcontextprotocol/server-filesystem", "/srv/data"]
  inherit_env     = "scrubbed"
  connect_timeout = "10s"
  call_timeout    = "90s"
  expose          = false

  tools {
    include = ["/^read_/"]
    exclude = ["/^read_media_/"]
  }
}
