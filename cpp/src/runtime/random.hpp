// A small generator with the same output on every platform, which <random>'s distributions lack.
#pragma once

#include <cstdint>
#include <utility>

#include "orbitmi/context.hpp"
#include "orbitmi/types.hpp"
#include "runtime/mix.hpp"

namespace orbitmi {

class Random {
 public:
  explicit Random(std::uint64_t key) : state_(mix(key)) {}

  std::uint64_t next() { return mix(state_ += kGoldenRatio); }
  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  // 37 random bits leave room for any bound up to kMaxRows.
  Row below(Row bound) { return static_cast<Row>(((next() >> 27) * bound) >> 37); }

  void shuffle(Row* rows, Row size, const Context& context) {
    context.serial_blocks(size, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        std::swap(rows[i], rows[below(static_cast<Row>(i + 1))]);
      }
    });
  }

 private:
  std::uint64_t state_;
};

}  // namespace orbitmi
