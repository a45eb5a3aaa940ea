"""What a target gives the writer."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

MANIFEST = ".promptc-manifest"


@dataclass(frozen=True)
class Tree:
    """Files that are generated together, and that one manifest lists.

    Its folder may also hold hand-written files, and other trees with other manifests.
    A tree without files is removed, manifest and all.
    """

    # Inside the output folder, or "" for that folder itself. Paths have `/`.
    folder: str
    # By path inside `folder`.
    files: Mapping[str, bytes] = field(default_factory=dict)
    # What the files were generated from, for the manifest's heading.
    source: str = ""
    # The paths that have the run bit. With `None`, run bits are not compared.
    executable: Collection[str] | None = None
    manifest: str = MANIFEST

    @property
    def prefix(self) -> str:
        return f"{self.folder}/" if self.folder else ""
