#include "nulls/centred.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace orbitmi {
namespace {

// A sum of independent terms, which counts only if it is clearly above 0.
class Excess {
 public:
  void add(double term) {
    sum_ += term;
    squares_ += term * term;
  }
  double clear() const { return sum_ > 2.5 * std::sqrt(squares_) ? sum_ : 0; }

 private:
  double sum_ = 0;
  double squares_ = 0;
};

}  // namespace

Centring::Centring(Groups groups) : groups_(std::move(groups)), group_of_(groups_.rows.size()) {
  for (Row group = 0; group < groups_.count(); ++group) {
    for (Row i = groups_.starts[group]; i < groups_.starts[group + 1]; ++i) {
      group_of_[groups_.rows[i]] = group;
    }
  }
}

Centred Centring::operator()(const Dense& column) const {
  const Row rows = column.rows();
  Centred centred{Dense(rows), Dense(groups_.count()), Dense(groups_.count())};
  // The sum of the values, and that of their squares.
  using Sums = double __attribute__((vector_size(16)));
  const auto sums = sums_by_group<Sums>(
      rows, groups_.count(), [&](Row row) { return group_of_[row]; },
      [&](Row row) { return Sums{column[row], double{column[row]} * column[row]}; });
  std::vector<float> scale(groups_.count());
  for (Row group = 0; group < groups_.count(); ++group) {
    const double size = groups_.size(group);
    const double mean = sums[group][0] / size;
    const double squares = std::max(sums[group][1] - size * mean * mean, 0.0);
    centred.means[group] = static_cast<float>(mean);
    centred.spread[group] =
        static_cast<float>(groups_.weight[group] * squares / std::sqrt(std::max(size - 1, 1.0)));
    scale[group] = std::sqrt(groups_.weight[group]);
  }
  for (Row row = 0; row < rows; ++row) {
    centred.values[row] = (column[row] - centred.means[group_of_[row]]) * scale[group_of_[row]];
  }
  return centred;
}

Dense Centring::shuffled_variance(const Centred& a, const Centred& b) const {
  std::vector<float> share(groups_.count());
  for (Row group = 0; group < groups_.count(); ++group) {
    share[group] = a.spread[group] * b.spread[group] / static_cast<float>(groups_.size(group));
  }
  Dense variance(group_of_.size());
  for (Row row = 0; row < variance.rows(); ++row) variance[row] = share[group_of_[row]];
  return variance;
}

double Centring::centring_loss(const Centred& a, const Centred& b) const {
  double whole = 0;
  double lost = 0;
  for (Row group = 0; group < groups_.count(); ++group) {
    const double variance = double{a.spread[group]} * b.spread[group];
    whole += variance;
    lost += variance / groups_.size(group);
  }
  return whole > lost ? whole / (whole - lost) : 1;
}

// Neighbours within a group see a part of the drift in it. In many dimensions they are hardly
// closer than any two of its rows, and then the spread between the groups' means tells more.
double Centring::misfit(const Centred& column) const {
  constexpr double kWithinFactor = 3;
  constexpr double kBetweenFactor = 0.3;
  Excess within;
  Excess between;
  double total = 0;
  for (Row group = 0; group < groups_.count(); ++group) {
    const double size = groups_.size(group);
    const double squares = column.spread[group] * std::sqrt(std::max(size - 1, 1.0));
    total += squares;
    if (groups_.is_tied[group] || size < 3) continue;
    double neighbours = 0;
    for (Row i = groups_.starts[group] + 1; i < groups_.starts[group + 1]; ++i) {
      neighbours += column.values[groups_.rows[i - 1]] * column.values[groups_.rows[i]];
    }
    within.add(neighbours + squares / size);
    const double mean = column.means[group];
    between.add(groups_.weight[group] * size * mean * mean - squares / (size - 1));
  }
  if (total == 0) return 0;
  const double apart = between.clear();
  return std::min(1.0, std::max(kWithinFactor * within.clear() / total,
                                kBetweenFactor * apart / (apart + total)));
}

}  // namespace orbitmi
