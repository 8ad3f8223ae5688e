#include "conditions/timeline.hpp"

#include <algorithm>
#include <cmath>

namespace orbitmi {

namespace {

// The lag at whose first multiples the changes are clearly most alike, or 0.
Row find_period(const Dense& column) {
  constexpr Row kLongest = 400;
  constexpr Row kMultiples = 4;
  constexpr Row kMostRows = 4096;
  constexpr double kClear = 4.5;
  const Row longest = std::min(kLongest, column.rows() / (3 * kMultiples));
  if (longest < 4) return 0;
  const Row reach = longest * kMultiples;
  // Changes over a few rows are free of slow drift, yet keep more of a wave than single steps.
  const Row step = 3;
  Dense changes(std::min(column.rows() - step, kMostRows + reach));
  for (Row row = 0; row < changes.rows(); ++row) changes[row] = column[row + step] - column[row];
  if (changes.standardize() == 0) return 0;
  Dense first(changes.rows() - reach - padded(1));
  std::copy_n(changes.data(), first.rows(), first.data());

  Row period = 0;
  double most = kClear * std::sqrt(1.5 * kMultiples * first.rows());
  for (Row lag = step + 1; lag <= longest; ++lag) {
    double sum = 0;
    for (Row i = 1; i <= kMultiples; ++i) {
      sum += dot(first.data(), changes.data() + i * lag, first.rows());
    }
    // A multiple of a period serves too, but costs more.
    if (sum > most * (period == 0 ? 1 : 1.25)) std::tie(period, most) = std::pair(lag, sum);
  }
  return period;
}

}  // namespace

// body(begin, end, out) fills one run.
template <class Body>
Dense Timeline::by_run(const Body& body) const {
  Dense out(starts_.back());
  for (std::size_t run = 0; run + 1 < starts_.size(); ++run) {
    body(starts_[run], starts_[run + 1], out);
  }
  return out;
}

Partition Timeline::stages(Row rows, const Context& context) const {
  if (empty()) return Partition(rows);
  Buffer<Row> stage(rows, 2);
  for (std::size_t run = 0; run + 1 < starts_.size(); ++run) {
    for (Row age = 0; age < 2 && starts_[run] + age < starts_[run + 1]; ++age) {
      stage[starts_[run] + age] = age;
    }
  }
  return Partition::from_codes(std::move(stage), 3, context);
}

Dense Timeline::clock() const {
  return by_run([](Row begin, Row end, Dense& out) {
    for (Row row = begin; row < end; ++row) out[row] = static_cast<float>(row - begin);
  });
}

Dense Timeline::lag(const Dense& column, Row steps) const {
  return by_run([&](Row begin, Row end, Dense& out) {
    const Row young = std::min(begin + steps, end);
    std::fill(out.data() + begin + 1, out.data() + young, column[begin]);
    std::copy_n(column.data() + begin, end - young, out.data() + young);
  });
}

// The weight of a value shrinks by `memory` with each step. `prior` zeros join the average.
Dense Timeline::average(const Dense& column, double memory, double prior) const {
  return by_run([&](Row begin, Row end, Dense& out) {
    double sum = 0;
    double weight = 0;
    for (Row row = begin + 1; row < end; ++row) {
      sum = memory * sum + column[row - 1];
      weight = memory * weight + 1;
      out[row] = static_cast<float>(sum / (weight + prior));
    }
  });
}

Row Timeline::remove_season(Dense& column) const {
  const Row period = starts_.size() == 2 ? find_period(column) : 0;
  std::vector<double> sums(period);
  for (Row row = 0; period > 0 && row < column.rows(); ++row) sums[row % period] += column[row];
  for (Row row = 0; period > 0 && row < column.rows(); ++row) {
    const Row phase = row % period;
    const Row count = (column.rows() - phase + period - 1) / period;
    column[row] -= static_cast<float>(sums[phase] / count);
  }
  return period;
}

std::vector<Dense> Timeline::past(const Dense& column, const Context& context) const {
  constexpr Row kMostLags = 14;
  std::vector<Dense> past;
  if (empty()) return past;
  const Row rows = starts_.back();
  const auto runs = static_cast<Row>(starts_.size() - 1);
  const Row lags = std::clamp<Row>(std::min(rows / 25, rows / runs - 1), 1, kMostLags);
  for (Row steps = 1; steps <= lags; ++steps) {
    context.check();
    past.push_back(lag(column, steps));
  }
  for (const double memory : {0.9, 0.99}) past.push_back(average(column, memory, 0));
  // The best guess of a run's own level shrinks its mean so far.
  if (runs > 1) {
    for (const double prior : {1.0, 8.0}) past.push_back(average(column, 1, prior));
  }
  return past;
}

}  // namespace orbitmi
