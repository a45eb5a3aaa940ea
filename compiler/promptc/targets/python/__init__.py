"""Turns IR into the files of a package. Nothing here touches the output folder."""
