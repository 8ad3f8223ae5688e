#include "search/line.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <type_traits>
#include <utility>

#include "kernels/kernels.hpp"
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
  Index stratum;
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

// A directory for each stratum of a line.
class Directories {
 public:
  Directories(const std::int32_t* values, const std::vector<Row>& strata, const Context& context)
      : starts_(strata.back() + 2 * strata.size(), 0) {
    Row* starts = starts_.data();
    for (std::size_t stratum = 0; stratum + 1 < strata.size(); ++stratum) {
      const Row first = strata[stratum];
      const Row size = strata[stratum + 1] - first;
      const std::int32_t least = values[first];
      const std::int32_t greatest = values[first + size - 1];
      const auto span = static_cast<Row>(greatest - least + 1);
      int shift = 0;
      while (span >> shift > size) ++shift;
      context.serial_blocks(size, [=](std::size_t begin, std::size_t end) {
        for (auto i = static_cast<Row>(first + begin); i < first + end; ++i)
          starts[((values[i] - least) >> shift) + 1] = i + 1;
      });
      each_.push_back({values, starts, least, greatest, shift});
      Row start = first;
      for (const Row* end = starts + (span >> shift) + 2; starts < end; ++starts)
        *starts = start = std::max(*starts, start);
    }
  }

  const kernels::Directory& operator[](std::size_t stratum) const { return each_[stratum]; }

 private:
  Buffer<Row> starts_;
  std::vector<kernels::Directory> each_;
};

}  // namespace

template <class T>
Line<T>::Line(const Axis<T>& axis, const Partition& strata, const Context& context)
    : starts_(strata.starts()),
      rows_(strata.arrange(axis.order, context)),
      values_(rows_.size() + kernels::kSeekAhead) {
  std::fill_n(values_.data() + rows_.size(), kernels::kSeekAhead, 0);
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
      body(Run{begin, end, next[-1], *next, next - starts_.begin() - 1});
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
  const auto radii_of = [&](const Run& run) {
    std::array<T, kRun> r{};
    for (Index i = run.begin; i < run.end; ++i) r[i - run.begin] = radius[rows_[i]];
    return r;
  };
  if constexpr (std::is_integral_v<T>) {
    if (rows_.size() >= kRun * (starts_.size() - 1)) {
      const Directories directories(v, starts_, context);
      for_each_run(context, [&](const Run& run) {
        kernels::active().find_windows(directories[run.stratum], v + run.begin,
                                       radii_of(run).data(), run.end - run.begin,
                                       &edges[2 * run.begin]);
      });
      return {std::move(rows_), std::move(edges)};
    }
  }
  for_each_run(context, [&](const Run& run) {
    const Index size = run.end - run.begin;
    const T* centre = v + run.begin;
    const std::array<T, kRun> r = radii_of(run);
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
