# cython: boundscheck=False
"""What another package would write against orbitmi's Cython API."""

from orbitmi cimport capi

STATUSES = {
    "OK": capi.OK,
    "NULL_POINTER": capi.NULL_POINTER,
    "BAD_SHAPE": capi.BAD_SHAPE,
    "BAD_OPTION": capi.BAD_OPTION,
    "NOT_FINITE": capi.NOT_FINITE,
    "TOO_FEW_ROWS": capi.TOO_FEW_ROWS,
    "POINT_MASS": capi.POINT_MASS,
    "NO_MEMORY": capi.NO_MEMORY,
    "FAILED": capi.FAILED,
}


def mutual_info(const double[:, ::1] x, const double[:, ::1] y):
    cdef double value
    cdef int status
    with nogil:
        status = capi.mutual_info(
            &x[0, 0], x.shape[1], &y[0, 0], y.shape[1], x.shape[0], NULL, &value)
    return status, value


def conditional_mutual_info(
        const double[:, ::1] x, const double[:, ::1] y, const double[:, ::1] given,
        int k=5, int seed=0, int threads=1, const signed char[::1] discrete=None):
    cdef capi.Options options = capi.default_options()
    cdef double value
    cdef int status
    options.k = k
    options.seed = seed
    options.threads = threads
    if discrete is not None:
        options.discrete = &discrete[0]
    with nogil:
        status = capi.conditional_mutual_info(
            &x[0, 0], x.shape[1], &y[0, 0], y.shape[1], &given[0, 0], given.shape[1],
            x.shape[0], &options, &value)
    return status, value


def entropy(const double[:, ::1] x):
    cdef capi.Options options = capi.default_options()
    cdef double value
    cdef int status
    with nogil:
        status = capi.entropy(&x[0, 0], x.shape[1], x.shape[0], &options, &value)
    return status, value


def status_of_shape(Py_ssize_t rows, Py_ssize_t columns):
    cdef double one = 1, value
    return capi.mutual_info(&one, columns, &one, columns, rows, NULL, &value)


def statuses_of_null_pointers():
    cdef double one = 1, value
    return [
        capi.mutual_info(NULL, 1, &one, 1, 1, NULL, &value),
        capi.mutual_info(&one, 1, NULL, 1, 1, NULL, &value),
        capi.mutual_info(&one, 1, &one, 1, 1, NULL, NULL),
        capi.conditional_mutual_info(&one, 1, &one, 1, NULL, 1, 1, NULL, &value),
        capi.entropy(NULL, 1, 1, NULL, &value),
    ]


def message(int status):
    return capi.status_message(status).decode()
