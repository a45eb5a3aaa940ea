"""The support code of a generated package. It imports nothing from the compiler."""
