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

  // No less than the k-th distance so far.
  ORBITMI_INLINE V worst() const { return list_[size() - 1]; }

  // The k-th distance of all that were absorbed.
  ORBITMI_INLINE V result() {
    if constexpr (Capacity == 0) merge_batch();
    return worst();
  }

  ORBITMI_INLINE void absorb(V a, V b, V c, V d) {
    order(a, b);
    order(c, d);
    order(a, c);
    order(b, d);
    order(b, c);
    const V four[] = {a, b, c, d};
    if constexpr (Capacity > 0) {
      merge(four, 4);
    } else {
      for (const V& distance : four) batch_[waiting_++] = distance;
      if (waiting_ == kBatch || (2 * waiting_ > size_ / 2 && (waiting_ & (waiting_ - 1)) == 0))
        merge_batch();
    }
  }

 private:
  // A merge costs as much for four distances as for many, so a long list takes them in batches.
  static constexpr int kBatch = Capacity > 0 ? 1 : 128;

  ORBITMI_INLINE int size() const { return Capacity > 0 ? Capacity : size_; }

  // A bitonic sort, of fours that are already in order.
  void merge_batch() {
    if (waiting_ == 0) return;
    while ((waiting_ & (waiting_ - 1)) != 0) batch_[waiting_++] = worst();
    for (int run = 8; run <= waiting_; run *= 2) {
      for (V* first = batch_; first < batch_ + waiting_; first += run) {
        for (int i = 0; i < run / 2; ++i) order(first[i], first[run - 1 - i]);
      }
      for (int gap = run / 4; gap > 0; gap /= 2) {
        for (int pair = 0; pair < waiting_ / 2; ++pair) {
          const int low = pair + (pair & -gap);
          order(batch_[low], batch_[low + gap]);
        }
      }
    }
    merge(batch_, waiting_);
    waiting_ = 0;
  }

  // Against the list's tail in reverse, the minima are the survivors. They rise and then fall, so a
  // bitonic merge sorts them.
  ORBITMI_INLINE void merge(const V* sorted, int count) {
    const int n = size();
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) list_[n - 1 - i] = min(list_[n - 1 - i], sorted[i]);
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

  V list_[Capacity > 0 ? Capacity : kMaxK + 1];
  V batch_[kBatch];
  int size_;
  int waiting_ = 0;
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
