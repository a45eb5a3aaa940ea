"""The command line of a generated server."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from ..core.catalog import Catalog
from ..core.errors import UsageError
from ..core.options import variable_name
from .flags import FLAGS, Flag, add_options, given_values, options_from

if TYPE_CHECKING:
    from argparse import Namespace

NO_CACHE = Flag("no-cache", "neither keep nor reuse the replies that speed up a start")


def launch(catalog: Catalog) -> None:
    """Serve over stdio or HTTP, as the flags and the environment say."""
    from .http.settings import FLAGS as HTTP_FLAGS
    from .http.settings import settings_from

    prefix = variable_name(catalog.package)
    # Most clients pass no flags, and argparse would be a tenth of their wait.
    namespace = _parse(catalog, prefix) if sys.argv[1:] else None
    try:
        options = options_from(namespace, prefix)
        if settings := settings_from(
            given_values(HTTP_FLAGS, namespace, prefix), prefix
        ):
            from .http.run import run

            run(catalog, options, settings)
        else:
            from .start import run_stdio

            uncached = given_values([NO_CACHE], namespace, prefix)
            run_stdio(catalog, options, cached=not uncached)
    except UsageError as error:
        print(f"{catalog.index['server']['name']}: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _parse(catalog: Catalog, prefix: str) -> Namespace:
    from argparse import ArgumentParser

    from .http.settings import FLAGS as HTTP_FLAGS

    info = catalog.index["server"]
    parser = ArgumentParser(
        prog=info["name"],
        description=info.get("description"),
        epilog=f"Each option can also be set as {prefix}_<OPTION> in the environment.",
        allow_abbrev=False,
    )
    version = f"{info['name']} {info['version']}"
    parser.add_argument("--version", action="version", version=version)
    add_options(parser, (*FLAGS, NO_CACHE, *HTTP_FLAGS))
    return parser.parse_args()
