// Neighbour search on three axes. A grid over two of them cuts the points into pencils, each in
// order of the third. Consecutive points of a pencil search together, as along strips.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"
#include "kernels/nearest.hpp"
#include "kernels/sorted_run.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

template <int Capacity>
class PencilQueries {
  static constexpr int kWidth = Lanes<std::int32_t>::kWidth;

 public:
  // Lanes that fall on padding want nothing.
  ORBITMI_INLINE PencilQueries(const PencilView& view, const Pencil& own, Row first, int k)
      : view_(view),
        a_(load(view.a + first)),
        b_(load(view.b + first)),
        c_(min(load(view.c + first), broadcast(view.c[own.end - 1]))),
        nearest_(k, load(view.floor + first) == 0 ? broadcast(INT32_MAX) : broadcast(-1)) {
    for (int offset = -4; offset < kWidth + 4; offset += 4) absorb(first + offset);
    scan(own, first - 4, first + kWidth + 4, Ints{});
  }

  ORBITMI_INLINE Ints result() { return nearest_.result(); }
  ORBITMI_INLINE bool reach(Ints gap) const { return any(gap < nearest_.worst()); }
  ORBITMI_INLINE Ints gap_along_a(Row bin) const { return gap(a_, view_.a_bins[bin]); }
  ORBITMI_INLINE Ints gap_along_b(Row bin) const { return gap(b_, view_.b_bins[bin]); }

  // Searches another pencil from a `start` near the queries. It lies above them on a or b, or not.
  ORBITMI_INLINE void visit(const Pencil& pencil, Row start, Ints gap, bool a_above, bool b_above) {
    const Ints worst = nearest_.worst();
    if constexpr (kSifts<Capacity>) {
      if (!any(worst > kScoreLimit)) {
        const Ints near = gap < worst;
        const Reach on_a(a_, worst, near, a_above);
        const Reach on_b(b_, worst, near, b_above);
        const auto across = [&](Row at) {
          return on_a.holds(load(view_.a + at)) & on_b.holds(load(view_.b + at));
        };
        const auto apart = [&](Row at) __attribute__((always_inline)) { return distance(at); };
        if (sift(nearest_, view_.c, pencil.begin, pencil.end, start, c_, near, across, apart))
          return;
      }
    }
    scan(pencil, start, start, gap);
  }

 private:
  // Takes in the points from `up` upwards and those below `down`, as far as any lane reaches.
  ORBITMI_INLINE void scan(const Pencil& pencil, std::size_t down, std::size_t up, Ints gap) {
    for (; up < pencil.end && reach(max(gap, view_.c[up] - c_)); up += 4) absorb(up);
    for (; down > pencil.begin && reach(max(gap, c_ - view_.c[down - 1])); down -= 4)
      absorb(down - 4);
  }

  ORBITMI_INLINE static Ints gap(Ints at, const Bin& bin) {
    return max(max(bin.low - at, at - bin.high), Ints{});
  }

  ORBITMI_INLINE Ints distance(std::size_t point) const {
    return max(max(abs(view_.a[point] - a_), abs(view_.b[point] - b_)),
               max(abs(view_.c[point] - c_), broadcast(view_.floor[point])));
  }

  ORBITMI_INLINE void absorb(std::size_t from) {
    nearest_.absorb(distance(from), distance(from + 1), distance(from + 2), distance(from + 3));
  }

  const PencilView view_;
  Ints a_;
  Ints b_;
  Ints c_;
  Nearest<std::int32_t, Capacity> nearest_;
};

// Calls visit(bin) for `own` and then outwards, on each side until it answers false.
template <class Visit>
ORBITMI_INLINE void outwards(Row own, Row bins, const Visit& visit) {
  for (Row step = 0, bin = own; step < 2; ++step, bin = own - 1) {
    // Below bin 0 the number wraps around, past the last bin.
    while (bin < bins && visit(bin)) bin += 1 - 2 * step;
  }
}

template <int Capacity>
void search_pencil(const PencilView& view, Row number, int k, std::int32_t* distance) {
  const Pencil own = view.pencils[number];
  const Row own_a = number / view.b_count;
  const Row own_b = number % view.b_count;
  // Queries rise in c, so the place reached in each nearby pencil only moves forward.
  constexpr Row kRemembered = 5;
  Row reached[kRemembered][kRemembered] = {};

  for (Row first = own.begin; first < own.end; first += Lanes<std::int32_t>::kWidth) {
    PencilQueries<Capacity> queries(view, own, first, k);
    const std::int32_t lowest = view.c[first];
    outwards(own_a, view.a_count, [&](Row a) __attribute__((always_inline)) {
      const Ints along_a = queries.gap_along_a(a);
      if (!queries.reach(along_a)) return false;
      outwards(own_b, view.b_count, [&](Row b) __attribute__((always_inline)) {
        if (a == own_a && b == own_b) return true;
        const Ints gap = max(along_a, queries.gap_along_b(b));
        if (!queries.reach(gap)) return false;
        const Pencil& other = view.pencils[a * view.b_count + b];
        const Row i = a - own_a + kRemembered / 2;
        const Row j = b - own_b + kRemembered / 2;
        const bool near = i < kRemembered && j < kRemembered;
        const Row start =
            seek(view.c, near ? max(reached[i][j], other.begin) : other.begin, other.end, lowest);
        if (near) reached[i][j] = start;
        queries.visit(other, start, gap, a > own_a, b > own_b);
        return true;
      });
      return true;
    });
    store(distance + first, queries.result());
  }
}

inline void pencil_kth_distance(const PencilView& view, Row pencil, int k, std::int32_t* distance) {
  with_capacity(k, [&](auto capacity) {
    search_pencil<decltype(capacity)::kValue>(view, pencil, k, distance);
  });
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
