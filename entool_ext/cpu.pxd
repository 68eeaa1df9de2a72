cdef const int* level_address() noexcept
