"""What `init`, `render`, `serve`, `list`, `schema` and `convert` do."""
