// The row type and the limits that every other header shares.
#pragma once

#include <cstddef>
#include <cstdint>

namespace orbitmi {

using Row = std::uint32_t;

inline constexpr Row kNoRow = 0xFFFFFFFFU;

// Rank scores are 30-bit integers, and each rank needs a few units to itself for its dither.
inline constexpr std::size_t kMaxRows = 100'000'000;
// The search kernels keep this many neighbours and axes on the stack.
inline constexpr int kMaxK = 1000;
inline constexpr int kMaxDims = 512;
inline constexpr int kMaxLncDims = 32;

}  // namespace orbitmi
