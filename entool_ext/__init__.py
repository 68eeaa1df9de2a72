"""The compiled kernels of entool: arrays in, arrays out. Private, and free to change between releases."""

try:
    import entool_ext.cpu  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError(
        f"entool's kernels in {__path__[0]} are not built for this Python. In the folder that holds setup.py, run "
        "`python -m pip install -e .` (it needs a C compiler). If entool is already installed, start Python "
        "outside the source folder."
    ) from error
