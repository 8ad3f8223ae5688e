#include "samples.hpp"

#include <cmath>
#include <random>
#include <utility>

namespace orbitmi::test {

Values uniform(std::size_t rows, std::uint64_t seed) {
  std::mt19937_64 bits(seed);
  Values values(rows);
  for (double& value : values) value = static_cast<double>(bits() >> 11) * 0x1p-52 - 1;
  return values;
}

Values noisy(Values x, double noise, std::uint64_t seed) {
  const Values draws = uniform(x.size(), seed);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += noise * draws[i];
  return x;
}

Values scaled(Values x, double factor) {
  for (double& value : x) value *= factor;
  return x;
}

Values rounded(Values x, double factor) {
  for (double& value : x) value = std::round(value * factor);
  return x;
}

Values zeroed(Values x, const Values& gate, double threshold) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (gate[i] < threshold) x[i] = 0;
  }
  return x;
}

Column column_of(const Values& values, Kind kind, std::uint64_t seed, const Context& context) {
  return {values.data(), values.size(), 1, kind, seed, context};
}

// Cubing makes the sizes very unequal.
Partition random_strata(Row rows, Row most, std::uint64_t seed) {
  const Values draws = uniform(rows, seed);
  Buffer<Row> code(rows);
  for (Row row = 0; row < rows; ++row) {
    code[row] = static_cast<Row>(std::pow((draws[row] + 1) / 2, 3) * most);
  }
  return Partition::from_codes(std::move(code), most, Context());
}

}  // namespace orbitmi::test
