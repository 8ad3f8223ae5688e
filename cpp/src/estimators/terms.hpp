// Digamma averages in fixed point. Integer sums do not depend on their order, which makes every
// estimate the same for any threads, instruction level or arrangement of the columns.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "orbitmi/context.hpp"
#include "orbitmi/types.hpp"

namespace orbitmi {

// Nats in units of 2^-52, for magnitudes below 2048.
using Nats = std::int64_t;

inline Nats to_fixed(double value) { return static_cast<Nats>(value * 0x1p52); }

inline double to_real(Nats value) { return static_cast<double>(value) * 0x1p-52; }

// The digamma function of a positive integer.
class Digamma {
 public:
  Digamma();
  Nats operator()(Row n) const { return n < kTabulated ? table_[n] : compute(n); }

 private:
  static constexpr Row kTabulated = 1 << 16;
  [[gnu::const]] static Nats compute(Row n);

  const Nats* table_;
};

// n log n, which is 0 at 0.
class NLogN {
 public:
  NLogN();
  double operator()(Row n) const { return n < kTabulated ? table_[n] : compute(n); }

 private:
  static constexpr Row kTabulated = 1 << 14;
  static double compute(Row n);

  const double* table_;
};

// One term for each row, whose mean is an estimate.
class Terms {
 public:
  void add(Nats term, Row rows = 1) { sum_ += static_cast<Wide>(term) * rows; }

  // Notes a term's size, from which follows how far the mean strays by chance.
  void add_spread(Nats term, double weight = 1) {
    const double value = to_real(term);
    squares_ += weight * value * value;
    fourths_ += weight * (value * value) * (value * value);
  }

  // Adds term(i) for each i in [begin, end).
  template <class Term>
  void add_each(std::size_t begin, std::size_t end, bool with_spread, const Term& term) {
    // Two passes, since a possible call within a term would keep the sums in memory.
    constexpr std::size_t kRun = 256;
    std::array<Nats, kRun> values;  // NOLINT(*-member-init)
    Terms local;
    for (; begin < end; begin += kRun) {
      const std::size_t size = std::min(kRun, end - begin);
      for (std::size_t i = 0; i < size; ++i) values[i] = term(begin + i);
      for (std::size_t i = 0; i < size; ++i) {
        local.sum_ += values[i];
        if (with_spread) local.add_spread(values[i]);
      }
    }
    *this += local;
  }

  Terms& operator+=(const Terms& other) {
    sum_ += other.sum_;
    squares_ += other.squares_;
    fourths_ += other.fourths_;
    return *this;
  }

  double sum() const {
    constexpr int kSplit = 40;  // both halves fit 64 bits, whose conversion needs no library
    return static_cast<double>(static_cast<std::int64_t>(sum_ >> kSplit)) * 0x1p-12 +
           static_cast<double>(static_cast<std::int64_t>(sum_ & ((1LL << kSplit) - 1))) * 0x1p-52;
  }
  double squares() const { return squares_; }
  double fourths() const { return fourths_; }

 private:
  __extension__ using Wide = __int128;

  Wide sum_ = 0;
  double squares_ = 0;
  double fourths_ = 0;
};

inline Terms total(const std::vector<Terms>& parts) {
  Terms all;
  for (const Terms& part : parts) all += part;
  return all;
}

template <class Term>
Terms sum_over_rows(Row rows, bool with_spread, const Context& context, const Term& term) {
  std::vector<Terms> parts(Context::block_count(rows));
  context.parallel_blocks(rows, [&](std::size_t begin, std::size_t end) {
    parts[begin / Context::kBlock].add_each(begin, end, with_spread,
                                            [&](std::size_t row) { return term(Row(row)); });
  });
  return total(parts);
}

}  // namespace orbitmi
