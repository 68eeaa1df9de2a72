"""Functions of arrays that know no Model."""
