#include "runtime/team.hpp"

#include <algorithm>
#include <exception>

#ifdef __GLIBC__
#include <pthread.h>
#include <sched.h>
#endif

namespace orbitmi::detail {
namespace {

// Waking a thread takes as long as many a loop, so one stays awake across the gap to the next.
constexpr std::chrono::microseconds kStayAwake{300};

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

struct Team::Loop {
  const std::function<void(std::size_t)>* task;
  std::size_t count;
  std::size_t threads;
  std::uint64_t number;
  std::exception_ptr failure;
  std::size_t working = 0;
  std::atomic<std::size_t> next{0};
};

Team::Team(std::size_t threads) : workers_(threads - 1) {}

Team::~Team() {
  {
    const Lock lock(mutex_);
    closing_ = true;
    announce();
  }
  for (std::thread& worker : workers_) {
    if (worker.joinable()) worker.join();
  }
}

void Team::run(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& task,
               const std::function<void()>& poll) {
  Lock lock(mutex_);
  announce();
  Loop loop{&task, count, std::min(threads, count), news_, nullptr};
  open_.push_back(&loop);
  hire(lock);
  take_part(loop, lock);
  open_.erase(std::find(open_.begin(), open_.end(), &loop));
  while (loop.working > 0) {
    // An older loop's task could keep this thread long after its own loop is done.
    if (!help(loop.number, lock)) wait_for_news(lock);
    lock.unlock();
    std::exception_ptr caught;
    try {
      poll();
    } catch (...) {
      caught = std::current_exception();
    }
    lock.lock();
    if (!loop.failure) loop.failure = caught;
  }
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void Team::hire(Lock& lock) {
  std::size_t wanted = 0;
  for (const Loop* loop : open_) wanted += loop->threads - 1;
  const std::size_t first = hired_;
  const std::size_t end = hired_ = std::clamp(wanted, first, workers_.size());
  if (first == end) return;
  lock.unlock();
  try {
    for (std::size_t i = first; i < end; ++i) {
      move_off_this_cpu(workers_[i] = std::thread([this] { serve(); }));
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The threads that did start share the tasks.
  }
  lock.lock();
}

void Team::serve() {
  Lock lock(mutex_);
  while (!closing_) {
    if (!help(0, lock)) wait_for_news(lock);
  }
}

// Joins the oldest loop with work to spare among those numbered above `after`, if there is one.
bool Team::help(std::uint64_t after, Lock& lock) {
  const auto found = std::find_if(open_.begin(), open_.end(), [after](const Loop* loop) {
    return loop->number > after && loop->working < loop->threads && loop->next < loop->count;
  });
  if (found == open_.end()) return false;
  take_part(**found, lock);
  return true;
}

void Team::take_part(Loop& loop, Lock& lock) {
  ++loop.working;
  lock.unlock();
  std::exception_ptr caught;
  try {
    for (std::size_t i = loop.next++; i < loop.count; i = loop.next++) (*loop.task)(i);
  } catch (...) {
    caught = std::current_exception();
    loop.next = loop.count;
  }
  lock.lock();
  if (!loop.failure) std::swap(loop.failure, caught);
  if (--loop.working == 0) announce();
}

void Team::announce() {
  ++news_;
  changed_.notify_all();
}

void Team::wait_for_news(Lock& lock) {
  using Clock = std::chrono::steady_clock;
  const std::uint64_t seen = news_;
  lock.unlock();
  for (const auto until = Clock::now() + kStayAwake; Clock::now() < until;) {
    if (news_ != seen && lock.try_lock()) return;
    std::this_thread::yield();
  }
  lock.lock();
  changed_.wait_for(lock, kPollInterval, [&] { return news_ != seen; });
}

}  // namespace orbitmi::detail
