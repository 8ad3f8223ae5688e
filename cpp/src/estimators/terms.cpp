#include "estimators/terms.hpp"

#include <cmath>

#include "runtime/immortal.hpp"

namespace orbitmi {

Digamma::Digamma() {
  static const auto& table = immortal([] {
    std::vector<Nats> values(kTabulated, 0);
    for (Row n = 1; n < kTabulated; ++n) values[n] = compute(n);
    return values;
  }());
  table_ = table.data();
}

// Steps up by psi(x) = psi(x + 1) - 1/x to where the asymptotic series is exact in a double.
Nats Digamma::compute(Row n) {
  double steps = 0;
  for (; n < 64; ++n) steps += 1.0 / n;
  const double inverse = 1.0 / n;
  const double square = inverse * inverse;
  const double series = square * (1.0 / 12 - square * (1.0 / 120 - square * (1.0 / 252)));
  return to_fixed(std::log(n) - 0.5 * inverse - series - steps);
}

NLogN::NLogN() {
  static const auto& table = immortal([] {
    std::vector<double> values(kTabulated, 0);
    for (Row n = 1; n < kTabulated; ++n) values[n] = compute(n);
    return values;
  }());
  table_ = table.data();
}

double NLogN::compute(Row n) { return n * std::log(n); }

}  // namespace orbitmi
