// A Gaussian and itself plus as much noise share half a bit.
#include <cmath>
#include <cstdio>
#include <orbitmi/orbitmi.hpp>
#include <random>
#include <vector>

int main() {
  std::mt19937_64 engine(1);
  std::normal_distribution<double> normal;
  std::vector<double> signal(50'000);
  std::vector<double> noisy(signal.size());
  for (std::size_t i = 0; i < signal.size(); ++i) {
    signal[i] = normal(engine);
    noisy[i] = signal[i] + normal(engine);
  }

  const orbitmi::Column x(signal.data(), signal.size());
  const orbitmi::Column y(noisy.data(), noisy.size());
  const orbitmi::Variables pair{{&x}, {&y}, {}};
  const double bits = orbitmi::mutual_info(pair, {}, orbitmi::Context(2)).value / std::log(2.0);
  std::printf("The C++ consumer found %.3f bits, and expected 0.5.\n", bits);
  return std::abs(bits - 0.5) < 0.03 ? 0 : 1;
}
