"""Models as files: a zip of JSON and .npy, laid out as docs/storage.md describes."""
