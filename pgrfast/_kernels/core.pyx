"""The one place where a C status becomes an exception, and where the SIMD path is chosen."""

import os

from pgrfast.errors import InputError, LimitError, PgrfastError

cdef extern from "core.h" nogil:
    const char *pgr_status_message(int status)
    bint pgr_simd_supported(pgr_simd simd)
    const char *pgr_simd_name(pgr_simd simd)

# Slowest first. CPUID is slow under a hypervisor, so it is asked once.
cdef dict SUPPORTED = {
    pgr_simd_name(<pgr_simd>path).decode(): path
    for path in range(<int>PGR_SIMD_COUNT)
    if pgr_simd_supported(<pgr_simd>path)
}
cdef str BEST = list(SUPPORTED).pop()


cdef int check(int status) except -1:
    if status == PGR_OK:
        return 0
    message = pgr_status_message(status).decode()
    if status == PGR_ERR_MEMORY or status == PGR_ERR_LIMIT:
        raise LimitError(message)
    if status == PGR_ERR_INPUT:
        raise InputError(message)
    raise PgrfastError(message)


cdef int require(bint condition, str what) except -1:
    """Guard a C function's conditions; a failure is a fault in the calling code."""
    if not condition:
        raise PgrfastError(f"a kernel was called wrongly: it needs {what}")
    return 0


cdef pgr_simd chosen_simd() except *:
    return <pgr_simd><int>SUPPORTED[simd_path()]


def simd_paths():
    return list(SUPPORTED)


def simd_path():
    name = os.environ.get("PGRFAST_SIMD", "").lower() or BEST
    if name not in SUPPORTED:
        raise InputError(
            f"PGRFAST_SIMD is {name!r}, but this CPU runs only {', '.join(SUPPORTED)}. "
            "Name one of those, or unset it."
        )
    return name
