# Estimates for compiled callers, in nats and without the GIL. See docs/compiled-api.md.
#
# A block is a C-ordered array of `rows` by `columns` finite doubles. Each estimate returns a Status
# and writes *out, which is NaN unless the status is OK. Any number of threads may call at once.

cdef enum Status:
    OK = 0
    NULL_POINTER = 1
    BAD_SHAPE = 2
    BAD_OPTION = 3
    NOT_FINITE = 4
    TOO_FEW_ROWS = 5
    POINT_MASS = 6
    NO_MEMORY = 7
    FAILED = 8

# Start from default_options(). A null pointer to Options means the same.
cdef struct Options:
    int k
    int threads
    unsigned long long seed
    # Null, or for each column of x, then y, then given: 1 for levels, 0 for continuous values,
    # and -1 to decide by the values.
    const signed char *discrete

cdef Options default_options() noexcept nogil

cdef int mutual_info(
    const double *x, Py_ssize_t x_columns,
    const double *y, Py_ssize_t y_columns,
    Py_ssize_t rows, const Options *options, double *out) noexcept nogil

# `given` may be null if it has no columns.
cdef int conditional_mutual_info(
    const double *x, Py_ssize_t x_columns,
    const double *y, Py_ssize_t y_columns,
    const double *given, Py_ssize_t given_columns,
    Py_ssize_t rows, const Options *options, double *out) noexcept nogil

cdef int entropy(
    const double *x, Py_ssize_t x_columns,
    Py_ssize_t rows, const Options *options, double *out) noexcept nogil

# A static string, for any number.
cdef const char *status_message(int status) noexcept nogil
