// A tile of pairs against one estimate at a time.
#include <cmath>
#include <vector>

#include "check.hpp"
#include "orbitmi/orbitmi.hpp"
#include "runtime/random.hpp"

namespace orbitmi::test {
namespace {

// Untied, lightly tied and heavily tied columns, each related to the one before.
std::vector<Column> chain(std::size_t count, std::size_t rows) {
  Random random(rows);
  std::vector<Column> columns;
  std::vector<double> values(rows);
  for (std::size_t i = 0; i < count; ++i) {
    const double steps = i % 3 == 0 ? 0x1p40 : 200.0 / static_cast<double>(1 + i);
    for (double& value : values) value = std::round((value / 2 + random.uniform()) * steps) / steps;
    columns.emplace_back(values.data(), rows);
  }
  return columns;
}

TEST(a_tile_has_the_bits_of_single_estimates) {
  for (const auto& [rows, k] : {std::pair(5, 1), {25, 5}, {131, 5}, {130, 12}, {200, 24}}) {
    const Note note("rows", rows);
    const std::vector<Column> columns = chain(21, rows);
    Columns all;
    for (const Column& column : columns) all.push_back(&column);
    const std::vector<std::uint8_t> wanted(all.size() * all.size(), 1);
    const Options options{.k = k};
    at_every_level([&] {
      const auto found = pair_estimates(all, all, wanted.data(), options, Context(2));
      for (std::size_t pair = 0; pair < found.size(); pair += 5) {
        const Variables job{{all[pair / all.size()]}, {all[pair % all.size()]}, {}};
        CHECK(found[pair].value == mutual_info(job, options).value);
      }
    });
  }
}

}  // namespace
}  // namespace orbitmi::test
