server "docs" {
  url          = "https://docs.example.com/mcp"
  headers      = { Authorization = "Bearer ${DOCS_TOKEN}" }
  required     = false
  call_timeout = "45s"

  tools {
    include             = ["search", "publish"]
    approve             = ["publish"]
    require_description = false
  }
}
