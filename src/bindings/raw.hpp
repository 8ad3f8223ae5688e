// The core behind raw pointers and status codes, for the Cython API.
#pragma once

#include <cstddef>
#include <cstdint>

#include "orbitmi/estimate.hpp"

namespace orbitmi::raw {

// Callers compile these numbers in from capi.pxd, so new ones go at the end.
enum Status : std::uint8_t {
  kOk,
  kNullPointer,
  kBadShape,
  kBadOption,
  kNotFinite,
  kTooFewRows,
  kPointMass,
  kNoMemory,
  kFailed,
};

// Row after row.
struct Block {
  const double* values;
  std::ptrdiff_t columns;
};

struct Settings {
  int k = Options().k;
  int threads = 1;
  std::uint64_t seed = 0;
  const signed char* discrete = nullptr;
};

int mutual_info(Block x, Block y, Block given, std::ptrdiff_t rows, const Settings& settings,
                double* out) noexcept;

int entropy(Block x, std::ptrdiff_t rows, const Settings& settings, double* out) noexcept;

const char* message(int status) noexcept;

}  // namespace orbitmi::raw
