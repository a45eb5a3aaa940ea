from functions import register, serve
from mcp.server import MCPServer
from mcp.server.mcpserver.prompts.base import UserMessage

server = MCPServer("bench", log_level="WARNING")
register(server, UserMessage)
serve(server.run, server.streamable_http_app)
