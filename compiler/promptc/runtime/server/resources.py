"""The `resources/*` methods."""

from ..resources.registry import Resources
from .core import PromptServer


def serve_resources(server: PromptServer, resources: Resources) -> None:
    """Handlers follow in the next commit."""
