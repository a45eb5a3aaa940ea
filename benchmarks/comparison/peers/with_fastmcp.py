from fastmcp import FastMCP
from fastmcp.prompts import Message
from functions import register, serve

server = FastMCP("bench")
register(server, Message)
serve(lambda: server.run(show_banner=False, log_level="WARNING"), server.http_app)
