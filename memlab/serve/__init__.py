"""The HTTP service and the MCP server. They pass each request to the store, which holds all the rules."""

API_VERSION = "1"
TOKEN_DAYS = 90  # how long a token lasts, unless it is issued with another lifetime
