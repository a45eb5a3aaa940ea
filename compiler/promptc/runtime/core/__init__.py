"""What renders a prompt: arguments, results, templating and resources."""
