"""Which models to call, and how."""

from dataclasses import dataclass
from typing import Literal

Api = Literal["openai", "anthropic"]


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    # Without any, each prompt's own.
    models: tuple[str, ...] = ()
    judge: str | None = None
    api: Api | None = None
    base_url: str | None = None
    jobs: int = 8
    timeout: float = 600
    retries: int = 3

    def api_of(self, model: str) -> Api:
        return self.api or ("anthropic" if model.startswith("claude") else "openai")
