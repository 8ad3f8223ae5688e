#include "conditions/timeline.hpp"

#include <algorithm>

namespace orbitmi {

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
