// The worker threads of one call.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace orbitmi::detail {

inline constexpr std::chrono::milliseconds kPollInterval{25};

// Workers start when a loop first has tasks for them, and are joined when the team goes.
// A task may run a loop of its own, which threads that have nothing else to do then share.
class Team {
 public:
  explicit Team(std::size_t threads);  // the caller's included
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  Team(Team&&) = delete;
  Team& operator=(Team&&) = delete;
  ~Team();

  // Runs task(0) ... task(count - 1) on up to `threads` threads, and rethrows the first exception.
  // While this thread waits for the others, it calls `poll` at least every kPollInterval.
  void run(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& task,
           const std::function<void()>& poll);

 private:
  struct Loop;
  using Lock = std::unique_lock<std::mutex>;

  void hire(Lock& lock);
  void serve();
  bool help(std::uint64_t after, Lock& lock);
  void take_part(Loop& loop, Lock& lock);
  void announce();
  void wait_for_news(Lock& lock);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<std::uint64_t> news_{0};  // rises at each change, and so numbers the loops
  std::vector<Loop*> open_;             // oldest first
  std::vector<std::thread> workers_;    // a place for each that may be hired
  std::size_t hired_ = 0;
  bool closing_ = false;
};

}  // namespace orbitmi::detail
