"""Builds the manual as a site: python -m sphinx -W docs build/site"""

from docutils import nodes
from sphinx import addnodes

import entool

project = "entool"
release = entool.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3
default_role = "literal"
add_module_names = False
autodoc_class_signature = "separated"
autodoc_default_options = {"exclude-members": "__init__, __new__"}
autodoc_typehints = "none"  # the docstrings give the types in words
napoleon_google_docstring = False
napoleon_use_param = False
napoleon_use_rtype = False
napoleon_use_ivar = True


def link_public_names(app, page):
    """Makes each `name` of entool a link to its docstring, so that the pages need no markup beyond Markdown's."""
    if "matlab" in app.env.docname:  # there the same names mean the original's functions
        return
    for code in list(page.findall(nodes.literal)):
        name = code.astext().partition("(")[0]
        if name in entool.__all__ and isinstance(code.parent, nodes.paragraph):
            target = {"refdomain": "py", "reftype": "obj", "reftarget": f"entool.{name}"}
            code.replace_self(addnodes.pending_xref("", code.deepcopy(), **target))


def setup(app):
    app.connect("doctree-read", link_public_names)
