// The smallest distances seen so far in each lane, kept sorted with no heap and no branch.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

template <class V>
ORBITMI_INLINE void order(V& low, V& high) {
  const V least = min(low, high);
  high = max(low, high);
  low = least;
}

// A query meets itself at distance 0, so the k-th neighbour is the last of k + 1 distances.
// A Capacity above 0 keeps the list in registers; 0 allows any k.
template <class T, int Capacity>
class Nearest {
  using V = Vector<T>;

 public:
  // A lane whose `limit` is negative wants nothing.
  ORBITMI_INLINE Nearest(int k, V limit) : size_(k + 1 < 4 ? 4 : k + 1) {
    // Spare places at the front hold a value that nothing displaces.
    const int n = size();
    const int spare = n - (k + 1);
#pragma GCC unroll 32
    for (int i = 0; i < n; ++i) list_[i] = i < spare ? broadcast<T>(-1) : limit;
  }

  // For queries that do not meet themselves: the last of `count` distances, which is at most k.
  ORBITMI_INLINE void keep_only(V count) {
    const int n = size();
#pragma GCC unroll 32
    for (int i = 0; i < n - 1; ++i)
      list_[i] = count < static_cast<T>(n - i) ? broadcast<T>(-1) : list_[i];
  }

  ORBITMI_INLINE V worst() const { return list_[size() - 1]; }

  ORBITMI_INLINE void absorb(V a, V b, V c, V d) {
    order(a, b);
    order(c, d);
    order(a, c);
    order(b, d);
    order(b, c);
    // Against the list's tail in reverse, the minima are the survivors. They rise and then fall,
    // so a bitonic merge sorts them.
    const int n = size();
    list_[n - 1] = min(list_[n - 1], a);
    list_[n - 2] = min(list_[n - 2], b);
    list_[n - 3] = min(list_[n - 3], c);
    list_[n - 4] = min(list_[n - 4], d);
    const int rounds = 32 - __builtin_clz(n - 1);
#pragma GCC unroll 8
    for (int round = rounds - 1; round >= 0; --round) {
      const int gap = 1 << round;
#pragma GCC unroll 16
      for (int pair = 0; pair < n / 2; ++pair) {
        // Counted from the end, as if the list were filled to a power of two at the front.
        const int high = n - 1 - (pair + (pair & -gap));
        if (high >= gap) order(list_[high - gap], list_[high]);
      }
    }
  }

 private:
  ORBITMI_INLINE int size() const { return Capacity > 0 ? Capacity : size_; }

  V list_[Capacity > 0 ? Capacity : kMaxK + 1];
  int size_;
};

template <class Body>
ORBITMI_INLINE void with_capacity(int k, const Body& body) {
  if (k <= 3) {
    body(Fixed<4>{});
  } else if (k <= 5) {
    body(Fixed<6>{});
  } else if (k <= 10) {
    body(Fixed<11>{});
  } else if (k <= 20) {
    body(Fixed<21>{});
  } else {
    body(Fixed<0>{});
  }
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
