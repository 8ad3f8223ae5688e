#include "orbitmi/context.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#ifdef __GLIBC__
#include <pthread.h>
#include <sched.h>
#endif

namespace orbitmi {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kPollInterval{25};
// Starting a thread costs about as much as an estimate on this many rows.
constexpr std::size_t kRowsPerThread = 4096;

// Linux may queue a new thread behind its busy parent for milliseconds while another CPU idles.
// Barring the parent's CPU for an instant moves it at once.
void move_off_this_cpu([[maybe_unused]] std::thread& worker) {
#ifdef __GLIBC__
  cpu_set_t allowed;
  const int cpu = sched_getcpu();
  if (cpu < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (pthread_setaffinity_np(worker.native_handle(), sizeof others, &others) == 0) {
    pthread_setaffinity_np(worker.native_handle(), sizeof allowed, &allowed);
  }
#endif
}

}  // namespace

struct Context::Signal {
  std::function<bool()> interrupted;
  std::thread::id caller = std::this_thread::get_id();
  Clock::time_point next_poll = Clock::now() + kPollInterval;
  std::atomic<bool> raised{false};

  bool poll() {
    if (!raised && std::this_thread::get_id() == caller && Clock::now() >= next_poll) {
      raised = interrupted();
      next_poll = Clock::now() + kPollInterval;
    }
    return raised;
  }
};

Context::Context(int threads, std::function<bool()> interrupted) : threads_(std::max(threads, 1)) {
  if (interrupted) {
    signal_ = std::make_shared<Signal>();
    signal_->interrupted = std::move(interrupted);
  }
}

Context Context::sized_for(std::size_t rows) const {
  Context sized = *this;
  sized.threads_ = static_cast<int>(std::clamp<std::size_t>(rows / kRowsPerThread, 1, threads_));
  return sized;
}

Context Context::shared_by(std::size_t jobs) const {
  Context share = *this;
  share.threads_ = static_cast<int>(std::max<std::size_t>(threads_ / jobs, 1));
  return share;
}

void Context::check() const {
  if (signal_ && signal_->poll()) throw Interrupted();
}

void Context::parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) const {
  if (threads_ == 1 || count <= 1) {
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0) check();
      task(i);
    }
    return;
  }

  std::atomic<std::size_t> next{0};
  std::mutex mutex;
  std::condition_variable finished;
  std::size_t done = 0;
  std::exception_ptr failure;
  const auto work = [&] {
    std::exception_ptr caught;
    try {
      for (std::size_t i = next++; i < count; i = next++) {
        check();
        task(i);
      }
    } catch (...) {
      caught = std::current_exception();
      next = count;
    }
    const std::scoped_lock lock(mutex);
    if (!failure) failure = caught;
    ++done;
    finished.notify_one();
  };

  std::vector<std::thread> workers;
  const std::size_t wanted = std::min<std::size_t>(threads_, count) - 1;
  workers.reserve(wanted);
  try {
    while (workers.size() < wanted) move_off_this_cpu(workers.emplace_back(work));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The threads that did start share the tasks.
  }
  work();
  const auto all_done = [&] {
    std::unique_lock lock(mutex);
    return finished.wait_for(lock, kPollInterval, [&] { return done > workers.size(); });
  };
  while (!all_done()) {
    if (signal_) signal_->poll();
  }
  for (std::thread& worker : workers) worker.join();
  if (failure) std::rethrow_exception(failure);
  check();
}

void Context::for_each_job(std::size_t count, std::size_t rows_each,
                           const std::function<void(std::size_t, const Context&)>& job) const {
  const Context single = sized_for(0);
  const Context team = sized_for(count * (rows_each + 64));
  // Long jobs that would leave threads idle in the last round are split instead.
  const std::size_t left_over = rows_each >= 4 * kBlock ? count % team.threads_ : 0;
  const std::size_t whole = count == 1 ? 0 : count - left_over;
  team.parallel_for(whole, [&](std::size_t i) { job(i, single); });
  for (std::size_t i = whole; i < count; ++i) job(i, sized_for(rows_each));
}

}  // namespace orbitmi
