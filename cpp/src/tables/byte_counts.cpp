#include "tables/byte_counts.hpp"

#include <cstring>
#include <numeric>

namespace orbitmi {
namespace {

using Bytes = std::uint8_t __attribute__((vector_size(16)));
constexpr std::size_t kVectors = 4;
constexpr std::size_t kStrip = kVectors * sizeof(Bytes);
constexpr std::size_t kMostCodes = 48;

}  // namespace

void ColumnCounter::add(const std::uint8_t* codes, const std::uint8_t* classes, std::size_t size) {
  constexpr std::size_t kRun = 512;
  std::array<std::uint16_t, kRun> cells;  // NOLINT(*-member-init)
  Row* counts = counts_.data();
  const auto width = static_cast<std::uint16_t>(classes_);
  for (std::size_t begin = 0; begin < size; begin += kRun) {
    const std::size_t run = std::min(kRun, size - begin);
    std::uint8_t low = low_;
    std::uint8_t high = high_;
    for (std::size_t i = 0; i < run; ++i) {
      cells[i] = static_cast<std::uint16_t>(codes[begin + i] * width + classes[begin + i]);
      low = std::min(low, codes[begin + i]);
      high = std::max(high, codes[begin + i]);
    }
    low_ = low;
    high_ = high;
    std::size_t i = 0;
    for (; i + kWays <= run; i += kWays) {
      for (std::size_t way = 0; way < kWays; ++way) ++counts[cells[i + way] * kWays + way];
    }
    for (; i < run; ++i) ++counts[cells[i] * kWays];
  }
}

CodeCounts ColumnCounter::take() {
  CodeCounts found;
  for (std::size_t code = low_; code <= high_; ++code) {
    const auto own = std::span(counts_).subspan(code * classes_ * kWays, classes_ * kWays);
    if (std::accumulate(own.begin(), own.end(), Row{0}) == 0) continue;
    found.codes.push_back(static_cast<std::uint8_t>(code));
    for (auto cell = own.begin(); cell != own.end(); cell += kWays) {
      found.counts.push_back(std::accumulate(cell, cell + kWays, Row{0}));
    }
    std::ranges::fill(own, 0);
  }
  low_ = kMissingCode;
  high_ = 0;
  return found;
}

RowCounter::RowCounter(std::size_t columns, Row classes)
    : columns_(columns),
      width_((columns + kStrip - 1) / kStrip * kStrip),
      classes_(classes),
      buffer_(kRows * width_),
      counted_(width_) {}

void RowCounter::count(std::uint8_t code, std::size_t rows, Row of_class) {
  Row* totals = &counts_[code][of_class * width_];
  for (std::size_t first = 0; first < width_; first += kStrip) {
    std::array<Bytes, kVectors> sums{};
    const std::uint8_t* from = &buffer_[first];
    for (std::size_t number = 0; number < rows; ++number, from += width_) {
      for (std::size_t i = 0; i < kVectors; ++i) {
        Bytes codes;
        std::memcpy(&codes, from + i * sizeof codes, sizeof codes);
        sums[i] -= std::bit_cast<Bytes>(codes == code);
      }
    }
    const auto found = std::bit_cast<std::array<std::uint8_t, kStrip>>(sums);
    std::uint8_t* counted = &counted_[first];
    for (std::size_t i = 0; i < kStrip; ++i) totals[first + i] += found[i];
    for (std::size_t i = 0; i < kStrip; ++i) counted[i] += found[i];
  }
}

bool RowCounter::add(std::size_t rows, Row of_class) {
  std::ranges::fill(counted_, 0);
  for (const std::uint8_t code : codes_) count(code, rows, of_class);
  if (std::ranges::min(std::span(counted_).first(columns_)) == rows) return true;
  // A column whose counts fall short holds a code that is new.
  for (std::size_t column = 0; column < columns_; ++column) {
    for (std::size_t number = 0; counted_[column] < rows; ++number) {
      const std::uint8_t code = row(number)[column];
      if (!counts_[code].empty()) continue;
      if (codes_.size() == kMostCodes) return false;
      codes_.insert(std::ranges::upper_bound(codes_, code), code);
      counts_[code].resize(classes_ * width_);
      count(code, rows, of_class);
    }
  }
  return true;
}

CodeCounts RowCounter::of_column(std::size_t column) const {
  CodeCounts found;
  found.codes.reserve(codes_.size());
  found.counts.reserve(codes_.size() * classes_);
  for (const std::uint8_t code : codes_) {
    Row total = 0;
    for (Row of_class = 0; of_class < classes_; ++of_class) {
      total += found.counts.emplace_back(counts_[code][of_class * width_ + column]);
    }
    if (total > 0) found.codes.push_back(code);
    found.counts.resize(found.codes.size() * classes_);
  }
  return found;
}

}  // namespace orbitmi
