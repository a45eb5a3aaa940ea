"""Plans and writes the files of any target."""
