// Hashes of integers.
#pragma once

#include <cstdint>

namespace orbitmi {

// The finaliser of SplitMix64 (Steele, Lea, Flood 2014). Kernels use it, so it may leave no copy
// for the linker.
__attribute__((always_inline)) inline std::uint64_t mix(std::uint64_t z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL;
  return z ^ (z >> 31);
}

inline constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15ULL;

inline std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
  return mix(mix(a + kGoldenRatio) + b);
}

}  // namespace orbitmi
