"""What compiled templates call where Python has no direct equivalent of Jinja."""
