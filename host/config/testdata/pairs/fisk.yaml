harness:
  tool_timeout: 90s
mcp_clients:
  - name: filesystem
    alias: fs
    command: npx
    args: ["-y", "@modelcontextprotocol/server-filesystem", "/srv/data"]
    timeout: 10s
    include: { tools: ["^read_"] }
    exclude: { tools: ["^read_media_"] }
