// The instruction level of the search kernels. Every level gives the same distances and counts.
#pragma once

#include <string>
#include <vector>

namespace orbitmi {

// The levels that this build has and this CPU runs, slowest first: "baseline", "avx2", "avx512".
std::vector<std::string> simd_levels();

// The level in use, which is the fastest unless set_simd_level chose another.
std::string simd_level();

// For tests and benchmarks; applies to the whole process. Throws std::invalid_argument.
void set_simd_level(const std::string& name);

}  // namespace orbitmi
