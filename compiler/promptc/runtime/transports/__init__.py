"""How a server starts, and how bytes reach it."""
