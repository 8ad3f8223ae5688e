// Counting small whole numbers in each class of rows.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "orbitmi/tally.hpp"

namespace orbitmi {

// The numbers from -128 to 125 have the codes below these.
inline constexpr std::uint8_t kOtherCode = 254;
inline constexpr std::uint8_t kMissingCode = 255;
inline constexpr std::size_t kCodes = 256;

inline double value_of(std::uint8_t code) { return code - 128.0; }

template <class T>
std::uint8_t code_of(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    // This sum rounds to a whole number, and has it in its lowest bits.
    constexpr double kRound = 0x1.8p52;
    const double sum = value + (kRound + 128);
    const auto code = std::bit_cast<std::uint64_t>(sum) - std::bit_cast<std::uint64_t>(kRound);
    if (code < kOtherCode && sum - (kRound + 128) == value) return static_cast<std::uint8_t>(code);
    return value == value ? kOtherCode : kMissingCode;  // NOLINT(misc-redundant-expression)
  } else if constexpr (std::is_unsigned_v<T>) {
    return static_cast<std::uint8_t>(std::min<T>(value, kOtherCode - 128) + 128);
  } else {
    using Unsigned = std::make_unsigned_t<T>;
    const auto code = static_cast<Unsigned>(static_cast<Unsigned>(value) + 128U);
    return static_cast<std::uint8_t>(std::min<Unsigned>(code, kOtherCode));
  }
}

template <class T>
void write_codes(const T* values, std::ptrdiff_t stride, std::size_t size,
                 std::uint8_t* __restrict codes) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    // Baseline vectors have no minimum of such wide numbers, so first hope that none needs it.
    std::uint64_t bits = 0;
    for (std::size_t i = 0; stride == 1 && i < size; ++i) {
      const auto code = static_cast<std::uint64_t>(values[i]) + 128;
      bits |= code | (code + (kCodes - kOtherCode));
      codes[i] = static_cast<std::uint8_t>(code);
    }
    if (stride == 1 && bits < kCodes) return;
  }
  if (stride == 1) {
    for (std::size_t i = 0; i < size; ++i) codes[i] = code_of(values[i]);
  } else {
    for (std::size_t i = 0; i < size; ++i, values += stride) codes[i] = code_of(*values);
  }
}

// One column's rows by code and class.
struct CodeCounts {
  std::vector<std::uint8_t> codes;  // that occur, ascending
  std::vector<Row> counts;          // [code][class]
};

// Counts down one column.
class ColumnCounter {
 public:
  explicit ColumnCounter(Row classes) : classes_(classes), counts_(kWays * kCodes * classes) {}

  void add(const std::uint8_t* codes, const std::uint8_t* classes, std::size_t size);
  // Starts anew.
  CodeCounts take();

 private:
  // Successive rows go to different tables, so that one need not wait for the other's count.
  static constexpr std::size_t kWays = 4;

  Row classes_;
  std::vector<Row> counts_;  // [code][class][way]
  std::uint8_t low_ = kMissingCode;
  std::uint8_t high_ = 0;
};

// Counts across many columns at once, a few rows of one class at a time.
class RowCounter {
 public:
  static constexpr std::size_t kRows = 64;

  RowCounter(std::size_t columns, Row classes);

  std::uint8_t* row(std::size_t number) { return &buffer_[number * width_]; }
  // Counts the first `rows` rows. False once there are too many codes for this to pay.
  bool add(std::size_t rows, Row of_class);
  CodeCounts of_column(std::size_t column) const;

 private:
  void count(std::uint8_t code, std::size_t rows, Row of_class);

  std::size_t columns_;
  std::size_t width_;
  Row classes_;
  std::vector<std::uint8_t> buffer_;
  std::vector<std::uint8_t> codes_;              // seen so far, ascending
  std::array<std::vector<Row>, kCodes> counts_;  // [code][class][column]
  std::vector<std::uint8_t> counted_;            // of the buffer's rows, in each column
};

}  // namespace orbitmi
