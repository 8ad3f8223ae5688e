// Threads and interruption for one call.
#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>

namespace orbitmi {
namespace detail {
class Team;
}  // namespace detail

struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

// Workers start within a call and are joined before it returns. With no pool, a forked child
// inherits nothing that can hang.
class Context {
 public:
  // `interrupted` is asked every few milliseconds, and only on the thread that made the context.
  // Once it answers true, the running call throws Interrupted.
  explicit Context(int threads = 1, std::function<bool()> interrupted = {});

  int threads() const { return threads_; }

  // This context with no more threads than work on `rows` rows repays.
  Context sized_for(std::size_t rows) const;

  // The same, and its loops share their workers until its last copy goes. Loops within loops need
  // this: a thread that finds no task in the outer loop then helps with an inner one.
  Context team_for(std::size_t rows) const;

  void check() const;

  // Runs task(0) ... task(count - 1) in any order, and rethrows the first exception.
  void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) const;

  // Threads take whole jobs while there are enough, and share the work inside the last ones.
  void for_each_job(std::size_t count, std::size_t rows_each,
                    const std::function<void(std::size_t, const Context&)>& job) const;

  static constexpr std::size_t kCacheLineRows = 16;  // keeps two threads' counters apart
  static constexpr std::size_t kBlock = 16384;
  static std::size_t block_count(std::size_t n) { return (n + kBlock - 1) / kBlock; }

  // Runs body(begin, end) over [0, n) in blocks that do not depend on the thread count.
  template <class Body>
  void parallel_blocks(std::size_t n, const Body& body) const {
    sized_for(n / 8).parallel_for(block_count(n), [&](std::size_t block) {
      body(block * kBlock, std::min(n, (block + 1) * kBlock));
    });
  }

  // The same in order on this thread, for a pass that cannot be split but must stay interruptible.
  template <class Body>
  void serial_blocks(std::size_t n, const Body& body) const {
    for (std::size_t begin = 0; begin < n; begin += kBlock) {
      if (begin > 0) check();
      body(begin, std::min(n, begin + kBlock));
    }
  }

  // Cuts [0, n) into `runs` equal runs, and takes each through body(run, begin, end) in order.
  template <class Body>
  void parallel_runs(std::size_t n, std::size_t runs, const Body& body) const {
    parallel_for(runs, [&](std::size_t run) {
      const std::size_t first = n * run / runs;
      serial_blocks(n * (run + 1) / runs - first, [&](std::size_t begin, std::size_t end) {
        body(run, first + begin, first + end);
      });
    });
  }

 private:
  struct Signal;

  int threads_;
  std::shared_ptr<Signal> signal_;
  std::shared_ptr<detail::Team> team_;
};

}  // namespace orbitmi
