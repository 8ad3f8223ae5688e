// Running the core without the GIL.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <thread>

#include "orbitmi/context.hpp"

namespace orbitmi::bindings {

class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  WithoutGil(WithoutGil&&) = delete;
  WithoutGil& operator=(WithoutGil&&) = delete;
  ~WithoutGil() { take_back(); }

  // Runs Python's signal handlers, and returns whether one raised.
  bool interrupted() {
    take_back();
    const bool raised = PyErr_CheckSignals() != 0;
    state_ = PyEval_SaveThread();
    return raised;
  }

 private:
  // Before 3.14, an interpreter that is exiting ends a daemon thread here by unwinding its stack,
  // which would abort the process. The thread waits for the exit instead.
  void take_back() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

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
