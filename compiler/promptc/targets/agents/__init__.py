"""Skills, commands and plugins: the files that coding agents read from a repository."""
