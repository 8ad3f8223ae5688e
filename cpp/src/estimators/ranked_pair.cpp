// KSG-1 for two ranked columns. Both are sorted already, so one counting pass builds the index:
// it cuts x into strips, and each comes out in order of y.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "estimators/knn.hpp"
#include "kernels/kernels.hpp"
#include "runtime/scatter.hpp"

namespace orbitmi {
namespace {

using kernels::Strip;

// Strips this many ranks wide make a vector's queries roughly a square for independent columns.
Row strip_ranks(Row rows, int k) {
  return static_cast<Row>(std::sqrt(static_cast<double>(rows) * std::max(10.0, 1.5 * k))) + 1;
}

class Strips {
 public:
  // `place_of` is null, or has a number for each row to keep beside its point.
  Strips(const Column& x, const Column& y, int k, const Wanted& wanted, const Row* place_of,
         const Context& context)
      : slots_(x.rows() / strip_ranks(x.rows(), k) + 1),
        to_slot_((std::uint64_t{slots_} << 32) / (std::uint64_t{x.rows()} << x.shift())) {
    // Each task takes a run of y's order, and fills its own part of every strip.
    const Row rows = x.rows();
    const Context team = context.sized_for(rows / 8);
    const std::size_t runs = team.threads() == 1 ? 1 : 4 * std::size_t(team.threads());
    const auto for_each_run = [&](const auto& body) {
      team.parallel_runs(rows, runs, [&](std::size_t run, std::size_t begin, std::size_t end) {
        body(next_[run].data(), begin, end);
      });
    };
    next_.assign(runs, std::vector<Row>(slots_ + Context::kCacheLineRows, 0));
    Buffer<std::int32_t> x_by_y(rows);
    for_each_run([&x_by_y, scores = x.scores(), order = y.order(), to_slot = to_slot_](
                     Row* count, std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        if (i + kLookAhead < end) __builtin_prefetch(scores + order[i + kLookAhead]);
        const std::int32_t score = x_by_y[i] = scores[order[i]];
        ++count[(score * to_slot) >> 32];
      }
    });
    lay_out(x, !wanted.empty(), context);
    if (place_of != nullptr) places_ = Buffer<std::int32_t>(x_.size(), 0);
    for_each_run([&, to_slot = to_slot_](Row* next, std::size_t begin, std::size_t end) {
      const std::int32_t* along = x_by_y.data();
      const std::int32_t* across = y.sorted_scores();
      std::int32_t* xs = x_.data();
      std::int32_t* ys = y_.data();
      const std::uint8_t* flags = wanted.data();
      for (std::size_t i = begin; i < end; ++i) {
        const std::int32_t score = along[i];
        const Row place = next[(score * to_slot) >> 32]++;
        prefetch_next_line(xs + place);
        prefetch_next_line(ys + place);
        xs[place] = score;
        ys[place] = across[i];
        if (flags != nullptr) wanted_[place] = flags[y.order()[i]];
        if (place_of != nullptr) places_[place] = static_cast<std::int32_t>(place_of[y.order()[i]]);
      }
    });
  }

  kernels::StripView view() const {
    return {strips_.data(), static_cast<Row>(strips_.size()), x_.data(), y_.data()};
  }
  const Wanted& wanted() const { return wanted_; }
  const std::int32_t* places() const { return places_.data(); }

 private:
  // Turns the counts in next_ into positions, and pads each strip that has points.
  void lay_out(const Column& x, bool with_wanted, const Context& context) {
    Row placed = 0;
    Row position = 0;
    for (Row slot = 0; slot < slots_; ++slot) {
      const Row begin = position + kernels::kPadBelow;
      Row end = begin;
      for (std::vector<Row>& next : next_) end += std::exchange(next[slot], end);
      if (end == begin) continue;
      const std::int32_t* scores = x.sorted_scores() + placed;
      strips_.push_back({begin, end, scores[0], scores[end - begin - 1]});
      placed += end - begin;
      position = end + kernels::kPadAbove;
    }
    for (Buffer<std::int32_t>* axis : {&x_, &y_}) {
      *axis = scatter_target<std::int32_t>(position + kernels::kSiftAhead, context);
      std::fill_n(axis->data() + position, kernels::kSiftAhead, 0);
    }
    if (with_wanted) wanted_ = Wanted(position);
    for (const Strip& strip : strips_) {
      std::fill_n(&x_[strip.begin - kernels::kPadBelow], kernels::kPadBelow, 0);
      std::fill_n(&y_[strip.begin - kernels::kPadBelow], kernels::kPadBelow, kernels::kFarBelow);
      std::fill_n(&x_[strip.end], kernels::kPadAbove, 0);
      std::fill_n(&y_[strip.end], kernels::kPadAbove, kernels::kFarAbove);
    }
  }

  Row slots_;
  std::uint64_t to_slot_;  // times a score, in 32.32 fixed point
  std::vector<std::vector<Row>> next_;
  std::vector<Strip> strips_;
  Buffer<std::int32_t> x_;
  Buffer<std::int32_t> y_;
  Buffer<std::int32_t> places_;
  Wanted wanted_;
};

struct Task {
  Row strip;
  Row begin;
  Row end;
};
constexpr Row kTaskRows = 2048;

using TaskValues = std::array<std::int32_t, kTaskRows + kernels::kPadAbove>;

std::vector<Task> tasks_of(const kernels::StripView& view) {
  std::vector<Task> tasks;
  for (Row strip = 0; strip < view.count; ++strip) {
    const Row end = view.strips[strip].end;
    for (Row begin = view.strips[strip].begin; begin < end; begin += kTaskRows) {
      tasks.push_back({strip, begin, std::min(begin + kTaskRows, end)});
    }
  }
  return tasks;
}

// Fills `epsilon` for a task's points, with -1 for those not wanted. Returns whether any is.
bool search(const Strips& strips, const Task& task, int k, const kernels::StripRanges* ranges,
            TaskValues& epsilon) {
  const Row size = task.end - task.begin;
  std::fill_n(epsilon.begin(), size, 0);
  std::fill_n(epsilon.begin() + size, kernels::kPadAbove, -1);
  if (!strips.wanted().empty()) {
    const std::uint8_t* flags = strips.wanted().data() + task.begin;
    if (std::find(flags, flags + size, 1) == flags + size) return false;
    for (Row i = 0; i < size; ++i) epsilon[i] = flags[i] - 1;
  }
  kernels::active().strip_kth_distance(strips.view(), task.strip, task.begin, task.end, k, ranges,
                                       epsilon.data());
  return true;
}

Terms ksg1(const Column& x, const Column& y, const Options& options, const Wanted& wanted,
           const Context& context) {
  const Strips strips(x, y, options.k, wanted, nullptr, context);
  const kernels::StripView view = strips.view();
  const std::vector<Task> tasks = tasks_of(view);
  const Digamma psi;
  const int k = std::min<int>(options.k, x.rows() - 1);
  const Nats constant = psi(k) + psi(x.rows());
  std::vector<Terms> parts(tasks.size());
  context.parallel_for(tasks.size(), [&](std::size_t index) {
    const auto [strip, begin, end] = tasks[index];
    const Row size = end - begin;
    TaskValues epsilon;  // NOLINT(*-member-init)
    if (!search(strips, tasks[index], k, nullptr, epsilon)) return;

    std::array<Row, kTaskRows> n_x;  // NOLINT(*-member-init)
    std::array<Row, kTaskRows> n_y;  // NOLINT(*-member-init)
    x.count_within(view.x + begin, epsilon.data(), size, n_x.data());
    y.count_within(view.y + begin, epsilon.data(), size, n_y.data());
    parts[index].add_each(0, size, options.describe_null, [&, psi, constant](std::size_t i) {
      return epsilon[i] > 0 ? constant - psi(n_x[i]) - psi(n_y[i]) : 0;
    });
  });
  return total(parts);
}

// Calls body(x, y, wanted) for each index that the wanted rows need. A large level of x is
// harmless: it becomes a thin strip. A large level of y leaves points in a strip that y cannot
// order, so those are searched in a second index with the axes exchanged.
template <class Body>
void for_each_index(const KnnProblem& problem, const Wanted& wanted, const Context& context,
                    const Body& body) {
  const Column* x = problem.x.numbers[0];
  const Column* y = problem.y.numbers[0];
  if (y->largest_level() > x->largest_level()) std::swap(x, y);
  const Row large = strip_ranks(problem.rows, problem.options.k) / 2;
  if (y->largest_level() <= large) {
    if (!wanted.empty() && std::find(wanted.begin(), wanted.end(), 1) == wanted.end()) return;
    return body(*x, *y, wanted);
  }

  const Partition x_levels = x->levels(context);
  const Partition y_levels = y->levels(context);
  Wanted straight(problem.rows);
  Wanted exchanged(problem.rows);
  context.parallel_blocks(problem.rows, [&](std::size_t begin, std::size_t end) {
    for (auto row = static_cast<Row>(begin); row < end; ++row) {
      const std::uint8_t search = wanted.empty() ? 1 : wanted[row];
      const bool in_large_y = y_levels.size_at(row) > std::max(large, x_levels.size_at(row));
      exchanged[row] = search & static_cast<std::uint8_t>(in_large_y);
      straight[row] = search - exchanged[row];
    }
  });
  for (const Wanted* flags : {&straight, &exchanged}) {
    if (std::find(flags->begin(), flags->end(), 1) != flags->end()) body(*x, *y, *flags);
    std::swap(x, y);
  }
}

}  // namespace

Terms ranked_pair(const KnnProblem& problem, const Wanted& wanted, const Context& context) {
  Terms terms;
  for_each_index(problem, wanted, context,
                 [&](const Column& x, const Column& y, const Wanted& rows) {
                   terms += ksg1(x, y, problem.options, rows, context);
                 });
  return terms;
}

Buffer<std::int32_t> ranked_pair_distances(const KnnProblem& problem, const Wanted& wanted,
                                           const Context& context) {
  const Excluded excluded = problem.excluded();
  Buffer<std::int32_t> distance(problem.rows, -1);
  for_each_index(
      problem, wanted, context, [&](const Column& x, const Column& y, const Wanted& rows) {
        const Strips strips(x, y, problem.options.k, rows, excluded.place, context);
        const std::vector<Task> tasks = tasks_of(strips.view());
        context.parallel_for(tasks.size(), [&](std::size_t index) {
          const Task& task = tasks[index];
          const std::int32_t* places = strips.places() + task.begin;
          const Row size = task.end - task.begin;
          TaskValues first, last, epsilon;  // NOLINT(*-member-init, *-isolate-declaration)
          for (Row i = 0; i < size + kernels::kPadAbove; ++i) {
            first[i] = static_cast<std::int32_t>(excluded.first[places[i]]);
            last[i] = static_cast<std::int32_t>(excluded.last[places[i]]);
          }
          const kernels::StripRanges ranges{strips.places(), first.data(), last.data()};
          if (!search(strips, task, problem.options.k, &ranges, epsilon)) return;
          for (Row i = 0; i < size; ++i) {
            if (epsilon[i] >= 0) distance[problem.exclusion.row_at(places[i])] = epsilon[i];
          }
        });
      });
  return distance;
}

}  // namespace orbitmi
