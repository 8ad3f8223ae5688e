#include "orbitmi/context.hpp"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>
#include <utility>

#include "runtime/team.hpp"

namespace orbitmi {
namespace {

using Clock = std::chrono::steady_clock;
using detail::kPollInterval;
// Starting a thread costs about as much as an estimate on this many rows.
constexpr std::size_t kRowsPerThread = 4096;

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

Context Context::team_for(std::size_t rows) const {
  Context sized = sized_for(rows);
  if (sized.threads_ > 1 && !team_) sized.team_ = std::make_shared<detail::Team>(sized.threads_);
  return sized;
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

  const auto checked = [&](std::size_t i) {
    check();
    task(i);
  };
  team_for(SIZE_MAX).team_->run(count, threads_, checked, [this] { check(); });
  check();
}

void Context::for_each_job(std::size_t count, std::size_t rows_each,
                           const std::function<void(std::size_t, const Context&)>& job) const {
  const Context team = team_for(count * (rows_each + 64));
  const Context single = team.sized_for(0);
  const Context shared = team.sized_for(rows_each);
  // Work that is cut up for threads costs a little more, so only the last round's jobs offer
  // theirs.
  const std::size_t last_round = (count - 1) / team.threads_ * team.threads_;
  team.parallel_for(count, [&](std::size_t i) { job(i, i >= last_round ? shared : single); });
}

}  // namespace orbitmi
