"""The release's number, which pyproject.toml reads too."""

VERSION = "1.1.0"
