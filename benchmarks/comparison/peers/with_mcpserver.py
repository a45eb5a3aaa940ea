from functions import register
from mcp.server import MCPServer
from mcp.server.mcpserver.prompts.base import UserMessage

server = MCPServer("bench", log_level="WARNING")
register(server, UserMessage)
server.run()
