"""One module for each kind of library."""

from promptc.importers.kinds import claude, copilot, fabric, gemini, table

# A file belongs to the first kind that matches it, so any other *.md comes last.
KINDS = {
    kind.name: kind
    for kind in (copilot.KIND, fabric.KIND, gemini.KIND, table.KIND, claude.KIND)
}
