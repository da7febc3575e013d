"""What coding agents and editors plug into: hooks, the MCP server, client set-up."""
