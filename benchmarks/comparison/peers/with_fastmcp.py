from fastmcp import FastMCP
from fastmcp.prompts import Message
from functions import register

server = FastMCP("bench")
register(server, Message)
server.run(show_banner=False, log_level="WARNING")
