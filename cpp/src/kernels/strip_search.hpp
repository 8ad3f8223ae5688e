// Neighbour search for a ranked pair. Consecutive points of a strip search together, outwards
// along their own strip and then along the strips beside it.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"
#include "kernels/nearest.hpp"
#include "kernels/sorted_run.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

template <int Capacity, bool Excluding>
class StripQueries {
  static constexpr int kWidth = Lanes<std::int32_t>::kWidth;

 public:
  // The point `first` is wanted. Lanes that are not take its y, since theirs may be padding.
  // `ranges` begins at that point.
  ORBITMI_INLINE StripQueries(const StripView& view, Row first, int k, Ints wanted,
                              const StripRanges& ranges)
      : xs_(view.x),
        ys_(view.y),
        x_(load(xs_ + first)),
        y_(wanted ? load(ys_ + first) : broadcast(ys_[first])),
        nearest_(k, wanted ? broadcast(kScoreLimit) : broadcast(-1)) {
    if constexpr (Excluding) {
      places_ = ranges.places;
      first_ = (Unsigned)load(ranges.first);
      length_ = (Unsigned)load(ranges.last) - first_;
      nearest_.keep_only(broadcast(k));
    }
    // The points just around the queries are nearly always needed, so they go in untested.
    for (int offset = -4; offset < kWidth + 4; offset += 4) absorb(first + offset);
    scan(first - 4, first + kWidth + 4, Ints{}, ys_[first - 4] != kFarBelow);
  }

  ORBITMI_INLINE Ints worst() const { return nearest_.worst(); }
  ORBITMI_INLINE Ints result() { return nearest_.result(); }

  // Searches a strip to the left or the right if any lane can reach it. `seek` gives a position
  // near the queries' y.
  template <class Seek>
  ORBITMI_INLINE bool visit(const Strip& strip, bool right, const Seek& seek) {
    const Ints gap = max(right ? strip.low - x_ : x_ - strip.high, Ints{});
    const Ints near = gap < worst();
    if (!any(near)) return false;
    const Row start = seek();
    if constexpr (kSifts<Capacity>) {
      const Reach reach(x_, worst(), near, right);
      const auto across = [&](Row at) { return reach.holds(load(xs_ + at)); };
      const auto apart = [&](Row at) __attribute__((always_inline)) { return distance(at); };
      if (sift(nearest_, ys_, strip.begin, strip.end, start, y_, near, across, apart)) return true;
    }
    scan(start, start, gap, true);
    return true;
  }

 private:
  ORBITMI_INLINE Ints distance(std::size_t point) const {
    const Ints apart = max(abs(xs_[point] - x_), abs(ys_[point] - y_));
    if constexpr (Excluding) {
      return static_cast<Row>(places_[point]) - first_ <= length_ ? broadcast(kScoreLimit) : apart;
    }
    return apart;
  }

  ORBITMI_INLINE void absorb(std::size_t from) {
    nearest_.absorb(distance(from), distance(from + 1), distance(from + 2), distance(from + 3));
  }

  // Padding is out of every lane's reach, so it ends both loops.
  ORBITMI_INLINE void scan(std::size_t down, std::size_t up, Ints gap, bool go_down) {
    for (; any(max(gap, ys_[up] - y_) < worst()); up += 4) absorb(up);
    if (!go_down) return;
    for (; any(max(gap, y_ - ys_[down - 1]) < worst()); down -= 4) absorb(down - 4);
  }

  const std::int32_t* xs_;
  const std::int32_t* ys_;
  Ints x_;
  Ints y_;
  Nearest<std::int32_t, Capacity> nearest_;
  const std::int32_t* places_ = nullptr;
  Unsigned first_{};
  Unsigned length_{};
};

template <int Capacity, bool Excluding>
void search_strip(const StripView& view, Row strip, Row begin, Row end, int k,
                  const StripRanges* ranges, std::int32_t* distance) {
  // Queries rise in y, so the place reached in each nearby strip only moves forward.
  constexpr Row kRemembered = 4;
  Row left_at[kRemembered] = {};
  Row right_at[kRemembered] = {};

  for (Row first = begin; first < end;) {
    std::int32_t* result = distance + (first - begin);
    if (*result < 0) {
      ++first;
      continue;
    }
    StripRanges own{};
    if constexpr (Excluding) {
      own = {ranges->places, ranges->first + (first - begin), ranges->last + (first - begin)};
    }
    StripQueries<Capacity, Excluding> queries(view, first, k, load(result) >= 0, own);
    const auto resume = [&](Row* reached, Row step, const Strip& other) {
      if (step >= kRemembered) return seek(view.y, other.begin, other.end, view.y[first]);
      const Row from = max(reached[step], other.begin);
      return reached[step] = seek(view.y, from, other.end, view.y[first]);
    };
    bool left = true;
    bool right = true;
    for (Row step = 0; left || right; ++step) {
      left = left && step < strip;
      if (left) {
        const Strip& other = view.strips[strip - step - 1];
        left = queries.visit(other, false, [&] { return resume(left_at, step, other); });
      }
      right = right && strip + step + 1 < view.count;
      if (right) {
        const Strip& other = view.strips[strip + step + 1];
        right = queries.visit(other, true, [&] { return resume(right_at, step, other); });
      }
    }
    store(result, queries.result());
    first += Lanes<std::int32_t>::kWidth;
  }
}

inline void strip_kth_distance(const StripView& view, Row strip, Row begin, Row end, int k,
                               const StripRanges* ranges, std::int32_t* distance) {
  with_capacity(k, [&](auto capacity) {
    constexpr int kCapacity = decltype(capacity)::kValue;
    const auto search =
        ranges != nullptr ? search_strip<kCapacity, true> : search_strip<kCapacity, false>;
    search(view, strip, begin, end, k, ranges, distance);
  });
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
