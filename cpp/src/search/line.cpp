#include "search/line.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "runtime/scatter.hpp"

namespace orbitmi {
namespace {

using Index = std::ptrdiff_t;
constexpr Index kRun = 64;

// Consecutive positions [begin, end) of the stratum at positions [first, last).
struct Run {
  Index begin;
  Index end;
  Index first;
  Index last;
};

// For each of the run's points, the first position from `from` on where before(position, point)
// is false; `from + size` if there is none. The searches step together, so their loads overlap
// and none branches.
template <class Before>
std::array<Row, kRun> bisect(const Run& run, Index from, Index size, const Before& before) {
  std::array<Row, kRun> found;  // NOLINT(*-member-init)
  found.fill(static_cast<Row>(from));
  for (++size; size > 1; size -= size / 2) {
    const auto half = static_cast<Row>(size / 2);
    for (Index i = 0; i < run.end - run.begin; ++i) {
      found[i] += half & -static_cast<Row>(before(found[i] + half - 1, i));
    }
  }
  return found;
}

// Ascending integers, with a table of where each short range of values begins. Ranks are evenly
// spaced, so a look-up and a few comparisons take the place of a bisection.
class Directory {
 public:
  Directory(const Buffer<std::int32_t>& values, const Context& context)
      : values_(values.data()),
        size_(static_cast<Row>(values.size())),
        least_(values[0]),
        span_(std::int64_t{values[size_ - 1]} - least_ + 1) {
    while (span_ >> shift_ > size_) ++shift_;
    starts_ = Buffer<Row>((span_ >> shift_) + 2, 0);
    context.serial_blocks(size_, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i)
        starts_[((values_[i] - least_) >> shift_) + 1] = static_cast<Row>(i + 1);
    });
    Row start = 0;
    Row fullest = 0;
    for (Row& next : starts_) {
      next = std::max(next, start);
      fullest = std::max(fullest, next - std::exchange(start, next));
    }
    usable_ = fullest <= kLook && size_ >= kLook;
  }

  // Not where ties crowd a range.
  bool usable() const { return usable_; }

  // How many values are below the key.
  Row below(std::int64_t key) const {
    const std::int64_t offset = std::clamp<std::int64_t>(key - least_, 0, span_);
    const Row start = std::min(starts_[offset >> shift_], size_ - kLook);
    const auto limit = static_cast<std::int32_t>(offset + least_);
    using Four = std::int32_t __attribute__((vector_size(16)));
    std::array<Four, kLook / 4> next;  // NOLINT(*-member-init)
    std::memcpy(next.data(), values_ + start, sizeof next);
    Four below = (next[0] < limit) + (next[1] < limit);  // each counts -1
    below += __builtin_shufflevector(below, below, 2, 3, 0, 1);
    return start - below[0] - below[1];
  }

 private:
  static constexpr Row kLook = 8;

  const std::int32_t* values_;
  Row size_;
  std::int64_t least_;
  std::int64_t span_;
  int shift_ = 0;
  Buffer<Row> starts_;
  bool usable_ = false;
};

}  // namespace

template <class T>
Line<T>::Line(const Axis<T>& axis, const Partition& strata, const Context& context)
    : starts_(strata.starts()), rows_(strata.arrange(axis.order, context)), values_(rows_.size()) {
  context.parallel_blocks(rows_.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) values_[i] = axis.value[rows_[i]];
  });
}

template <class T>
template <class Body>
void Line<T>::for_each_run(const Context& context, const Body& body) const {
  context.parallel_blocks(rows_.size(), [&](std::size_t from, std::size_t to) {
    auto next = std::upper_bound(starts_.begin(), starts_.end(), from);
    for (auto begin = static_cast<Index>(from); begin < static_cast<Index>(to);) {
      if (begin == *next) ++next;
      const Index end = std::min({begin + kRun, static_cast<Index>(to), Index{*next}});
      body(Run{begin, end, next[-1], *next});
      begin = end;
    }
  });
}

// A point and its k nearest fill a window of k + 1 positions, so try each window that holds it.
template <class T>
Buffer<T> Line<T>::kth_distance(int k, const std::uint8_t* wanted, const Context& context) const {
  using Limits = std::numeric_limits<T>;
  Buffer<T> distance(rows_.size());
  const T* v = values_.data();
  for_each_run(context, [&](const Run& run) {
    const Index span = std::min<Index>(k, run.last - run.first - 1);
    std::array<T, kRun> best;  // NOLINT(*-member-init)
    best.fill(Limits::has_infinity ? Limits::infinity() : Limits::max());
    for (Index above = 0; above <= span; ++above) {
      const Index below = span - above;
      const Index end = std::min(run.end, run.last - above);
      for (Index i = std::max(run.begin, run.first + below); i < end; ++i) {
        const T reach = std::max<T>(v[i] - v[i - below], v[i + above] - v[i]);
        best[i - run.begin] = std::min(best[i - run.begin], reach);
      }
    }
    for (Index i = run.begin; i < run.end; ++i) {
      distance[i] = wanted == nullptr || wanted[rows_[i]] != 0 ? best[i - run.begin] : -1;
    }
  });
  return scatter(distance, rows_.data(), rows_.size(), context);
}

template <class T>
Windows Line<T>::windows(const T* radius, const Context& context) && {
  Buffer<Row> edges(2 * rows_.size());
  const T* v = values_.data();
  if constexpr (std::is_integral_v<T>) {
    if (starts_.size() == 2) {
      if (const Directory directory(values_, context); directory.usable()) {
        context.parallel_blocks(rows_.size(), [&](std::size_t begin, std::size_t end) {
          for (std::size_t i = begin; i < end; ++i) {
            if (i + kLookAhead < end) __builtin_prefetch(radius + rows_[i + kLookAhead]);
            const std::int64_t r = radius[rows_[i]];
            edges[2 * i] = directory.below(v[i] - std::max<std::int64_t>(r - 1, 0));
            edges[2 * i + 1] = directory.below(v[i] + std::max<std::int64_t>(r, 0));
          }
        });
        return {std::move(rows_), std::move(edges)};
      }
    }
  }
  for_each_run(context, [&](const Run& run) {
    const Index size = run.end - run.begin;
    const T* centre = v + run.begin;
    std::array<T, kRun> r{};
    for (Index i = 0; i < size; ++i) r[i] = radius[rows_[run.begin + i]];
    const T widest = *std::max_element(r.begin(), r.begin() + size);

    Index down = kRun;
    while (run.begin - down > run.first && centre[0] - v[run.begin - down] < widest) down *= 2;
    Index up = kRun;
    while (run.end + up < run.last && v[run.end + up] - centre[size - 1] < widest) up *= 2;
    const Index low = std::max(run.begin - down, run.first);
    const Index high = std::min(run.end + up, run.last);

    const auto first =
        bisect(run, low, run.end - low, [&](Row at, Index i) { return centre[i] - v[at] >= r[i]; });
    const auto last = bisect(run, run.begin, high - run.begin,
                             [&](Row at, Index i) { return v[at] - centre[i] < r[i]; });
    for (Index i = 0; i < size; ++i) {
      edges[2 * (run.begin + i)] = first[i];
      edges[2 * (run.begin + i) + 1] = r[i] > 0 ? last[i] : first[i];
    }
  });
  return {std::move(rows_), std::move(edges)};
}

Buffer<Row> Windows::sizes(const Context& context) const {
  const auto size = [edge = edges.data()](std::size_t i) { return edge[2 * i + 1] - edge[2 * i]; };
  return scatter_each<Row>(rows.size(), size, rows.data(), rows.size(), context);
}

template class Line<std::int32_t>;
template class Line<double>;

}  // namespace orbitmi
