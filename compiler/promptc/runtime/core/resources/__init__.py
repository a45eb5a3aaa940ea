"""Resources: what a prompt can embed and a client can read."""
