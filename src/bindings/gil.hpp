// Running the core without the GIL.
#pragma once

#include <pybind11/pybind11.h>

#include "orbitmi/context.hpp"

namespace orbitmi::bindings {

class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  WithoutGil(WithoutGil&&) = delete;
  WithoutGil& operator=(WithoutGil&&) = delete;
  ~WithoutGil() { PyEval_RestoreThread(state_); }

  // Runs Python's signal handlers, and returns whether one raised.
  bool interrupted() {
    PyEval_RestoreThread(state_);
    const bool raised = PyErr_CheckSignals() != 0;
    state_ = PyEval_SaveThread();
    return raised;
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

// Runs work(context), while the calling thread looks for Ctrl-C.
template <class Work>
auto run(int threads, const Work& work) {
  try {
    WithoutGil released;
    return work(Context(threads, [&] { return released.interrupted(); }));
  } catch (const Interrupted&) {
    throw pybind11::error_already_set();
  }
}

}  // namespace orbitmi::bindings
