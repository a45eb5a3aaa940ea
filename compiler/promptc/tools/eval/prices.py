"""List prices, from the table inside genai-prices. Its updater is never started."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from genai_prices import Usage, calc_price, extract_usage

from promptc.tools.eval.options import Api


@lru_cache(maxsize=256)
def _seller(model: str, api: Api, address: str) -> str | None:
    """Whose price holds. The table is searched whole for a model that it lacks.

    A server that the table does not know is taken for a gateway to the API's maker.
    """
    with suppress(LookupError):
        return calc_price(Usage(), model, provider_api_url=address).provider.id
    with suppress(LookupError):
        # Anyone can serve open weights, at any price or none.
        if "gpt-oss" not in model:
            return calc_price(Usage(), model, provider_id=api).provider.id
    return None


def cost_of(reply: dict[str, Any], api: Api, address: str) -> float | None:
    """In US dollars, if the reply counts its tokens and its model has a known price."""
    model = str(reply.get("model", ""))
    flavor = "chat" if api == "openai" else "default"
    with suppress(LookupError, ValueError, TypeError, ArithmeticError):
        if seller := _seller(model, api, address):
            # With its name, the model would have to be one of the API's maker.
            counts = {"usage": reply["usage"]}
            usage = extract_usage(counts, provider_id=api, api_flavor=flavor).usage
            return float(calc_price(usage, model, provider_id=seller).total_price)
    return None
