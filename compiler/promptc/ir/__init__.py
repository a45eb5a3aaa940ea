"""The checked form of a spec. It knows neither pydantic nor Python syntax."""
