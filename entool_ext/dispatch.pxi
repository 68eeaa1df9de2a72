# Points this module's ET_PICK at the one level that entool_ext.cpu keeps for the process.
from entool_ext.cpu cimport level_address

cdef extern from "dispatch.h":
    const int* et_level

et_level = level_address()
