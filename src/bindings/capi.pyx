"""Exports raw.hpp under the signatures of orbitmi/capi.pxd."""

cdef extern from "raw.hpp" namespace "orbitmi::raw" nogil:
    cdef struct Block:
        const double *values
        Py_ssize_t columns

    cdef cppclass Settings:
        int k
        int threads
        unsigned long long seed
        const signed char *discrete

    int raw_mutual_info "orbitmi::raw::mutual_info"(
        Block x, Block y, Block given, Py_ssize_t rows, const Settings &settings, double *out)
    int raw_entropy "orbitmi::raw::entropy"(
        Block x, Py_ssize_t rows, const Settings &settings, double *out)
    const char *message(int status)


cdef Settings settings_of(const Options *options) noexcept nogil:
    cdef Settings settings
    if options != NULL:
        settings.k = options.k
        settings.threads = options.threads
        settings.seed = options.seed
        settings.discrete = options.discrete
    return settings


cdef Options default_options() noexcept nogil:
    cdef Settings settings = settings_of(NULL)
    return Options(settings.k, settings.threads, settings.seed, settings.discrete)


cdef int mutual_info(
        const double *x, Py_ssize_t x_columns,
        const double *y, Py_ssize_t y_columns,
        Py_ssize_t rows, const Options *options, double *out) noexcept nogil:
    return conditional_mutual_info(x, x_columns, y, y_columns, NULL, 0, rows, options, out)


cdef int conditional_mutual_info(
        const double *x, Py_ssize_t x_columns,
        const double *y, Py_ssize_t y_columns,
        const double *given, Py_ssize_t given_columns,
        Py_ssize_t rows, const Options *options, double *out) noexcept nogil:
    return raw_mutual_info(
        Block(x, x_columns), Block(y, y_columns), Block(given, given_columns),
        rows, settings_of(options), out)


cdef int entropy(
        const double *x, Py_ssize_t x_columns,
        Py_ssize_t rows, const Options *options, double *out) noexcept nogil:
    return raw_entropy(Block(x, x_columns), rows, settings_of(options), out)


cdef const char *status_message(int status) noexcept nogil:
    return message(status)
