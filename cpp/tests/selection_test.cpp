// The selection model against known likelihoods, and the same bits on any number of threads.
#include "orbitmi/selection.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "check.hpp"
#include "samples.hpp"

namespace orbitmi::test {
namespace {

using namespace selection;

constexpr Row kRows = 9000;

// The target is which of `classes` equal parts of [0, 1) holds the row's value.
Task task_for(const std::vector<double>& values, std::size_t classes) {
  Task task{{}, classes, std::vector<Fold>(3)};
  for (Row row = 0; row < kRows; ++row) {
    task.target.push_back(static_cast<float>(std::floor(values[row] * classes)));
    for (Row fold = 0; fold < 3; ++fold)
      (row % 3 == fold ? task.folds[fold].test : task.folds[fold].train).push_back(row);
  }
  return task;
}

std::vector<double> shares(std::uint64_t seed) {
  std::vector<double> values = uniform(kRows, seed);
  for (double& value : values) value -= std::floor(value);
  return values;
}

double mean_loss(const Model& model) {
  const std::vector<double> loss = model.held_out().loss;
  return std::accumulate(loss.begin(), loss.end(), 0.0) / kRows;
}

TEST(a_column_that_fixes_the_class_gains_its_entropy) {
  const std::vector<double> cause = shares(1);
  std::vector<double> ragged = shares(2);
  for (double& value : ragged) value = value < 0.2 ? NAN : std::floor(500 * value);
  const Binned real(cause, false, Context());
  const Binned numbers(ragged, false, Context());
  const Binned labels(ragged, true, Context());
  for (const std::size_t classes : {2, 5}) {
    const Model blank(task_for(cause, classes));
    CHECK(std::abs(mean_loss(blank) - std::log(classes)) < 0.01);
    const std::vector<float> slopes = blank.held_out().slopes;
    const auto found =
        promise({&real, &numbers, &labels}, {slopes, blank.task().width()}, Context());
    CHECK(found[0] > 1000 && found[1] < 8 && found[2] < 8);

    const Model noise = blank.extended({&numbers, &labels}, 0, 1e-4, Context());
    CHECK(mean_loss(blank) - mean_loss(noise) < 0.001);
    const BinnedColumns all{&numbers, &labels, &real};
    const Model full = noise.extended(all, 2, 1e-4, Context());
    CHECK(mean_loss(full) < 0.06);
    CHECK(full.held_out().slopes == noise.extended(all, 2, 1e-4, Context(3)).held_out().slopes);
  }
}

TEST(parity_finds_the_parents_of_an_exclusive_or) {
  const Binned a(shares(1), false, Context());
  const Binned b(shares(2), false, Context());
  const Binned c(shares(3), false, Context());
  std::vector<float> signs(kRows);
  for (Row row = 0; row < kRows; ++row)
    signs[row] = (a.score[a.code[row]] > 0) == (c.score[c.code[row]] > 0) ? 1 : -1;
  const Partner found = parity_partners({&a, &b, &c}, signs, Context())[2];
  CHECK(found.index == 0 && found.chi2 > 0.9 * kRows);
}

TEST(a_task_out_of_range_is_refused) {
  CHECK_THROWS(std::invalid_argument, Model(Task{{0, 2}, 2, {{{0}, {1}}}}));
  CHECK_THROWS(std::invalid_argument, Model(Task{{0, 1}, 2, {{{0}, {2}}}}));
  CHECK_THROWS(std::invalid_argument, Model(Task{{0, 1}, 2, {{{}, {1}}}}));
}

}  // namespace
}  // namespace orbitmi::test
