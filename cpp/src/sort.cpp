// Sorts on a 32-bit approximation of each value, packed with its row into one word, and then
// settles the runs that the approximation could not tell apart.
#include "sort.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

namespace orbitmi {
namespace {

using Entry = std::uint64_t;  // the approximation above the row
constexpr int kPasses = 3;
constexpr int kMostDigitBits = 11;
constexpr std::size_t kSmallRun = 48;

Row row_of(Entry entry) { return static_cast<Row>(entry); }

// An integer that rises with the value. Magnitudes up to `floor` all map to 0, which spares the
// thousand exponents that lie between ordinary data and zero.
std::int64_t ordinal(double value, std::int64_t floor) {
  std::int64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  const std::int64_t magnitude = std::max<std::int64_t>((bits & INT64_MAX) - floor, 0);
  const std::int64_t sign = bits >> 63;
  return (magnitude ^ sign) - sign;
}

int bit_width(std::uint64_t value) { return value == 0 ? 0 : 64 - __builtin_clzll(value); }

class Sorter {
 public:
  Sorter(const double* values, const Context& context) : values_(values), context_(context) {}

  // Orders `rows`, none of whose values is NaN, using two scratch arrays of their size.
  void sort(Row* rows, std::size_t size, std::int64_t floor, Entry* entries, Entry* spare) const {
    if (size <= kSmallRun) return insertion_sort(rows, size);
    double low = values_[rows[0]];
    double high = low;
    for (std::size_t i = 1; i < size; ++i) {
      low = std::min(low, values_[rows[i]]);
      high = std::max(high, values_[rows[i]]);
    }
    if (low == high) {
      for (std::size_t i = 1; i < size; ++i) rows[i] |= kTiedBit;
      return;
    }
    if (radix_sort(rows, size, floor, low, high, entries, spare)) std::swap(entries, spare);

    context_.serial_blocks(size, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) rows[i] = row_of(entries[i]);
    });
    for (std::size_t i = 1, checked = 0; i < size; ++i) {
      if ((entries[i] ^ entries[i - 1]) >> 32 != 0) continue;
      const std::size_t begin = i - 1;
      while (i < size && (entries[i] ^ entries[begin]) >> 32 == 0) ++i;
      sort(rows + begin, i - begin, 0, entries + begin, spare + begin);
      if (i > checked + Context::kBlock) {
        context_.check();
        checked = i;
      }
    }
  }

 private:
  void insertion_sort(Row* rows, std::size_t size) const {
    std::array<double, kSmallRun> sorted;  // NOLINT(*-member-init)
    for (std::size_t i = 0; i < size; ++i) {
      const Row row = rows[i];
      const double value = values_[row];
      std::size_t place = i;
      for (; place > 0 && sorted[place - 1] > value; --place) {
        sorted[place] = sorted[place - 1];
        rows[place] = rows[place - 1];
      }
      sorted[place] = value;
      rows[place] = row;
    }
    for (std::size_t i = 1; i < size; ++i) rows[i] |= sorted[i] == sorted[i - 1] ? kTiedBit : 0;
  }

  // Returns whether the sorted entries ended up in `spare`.
  bool radix_sort(const Row* rows, std::size_t size, std::int64_t floor, double low, double high,
                  Entry* entries, Entry* spare) const {
    const int digit_bits = std::clamp(bit_width(size) - 2, 6, kMostDigitBits);
    const std::size_t digits = std::size_t{1} << digit_bits;
    const auto origin = static_cast<std::uint64_t>(ordinal(low, floor));
    const int range_bits = bit_width(static_cast<std::uint64_t>(ordinal(high, floor)) - origin);
    const int dropped = std::max(range_bits - std::min(kPasses * digit_bits, 32), 0);

    std::array<std::array<Row, 1 << kMostDigitBits>, kPasses> counts;  // NOLINT(*-member-init)
    for (auto& count : counts) std::fill_n(count.begin(), digits, 0);
    context_.serial_blocks(size, [&, digit_bits, dropped](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        const std::uint64_t key =
            (static_cast<std::uint64_t>(ordinal(values_[rows[i]], floor)) - origin) >> dropped;
        entries[i] = key << 32 | rows[i];
        for (int pass = 0; pass < kPasses; ++pass) {
          ++counts[pass][(key >> (pass * digit_bits)) & (digits - 1)];
        }
      }
    });

    bool swapped = false;
    for (int pass = 0; pass < kPasses; ++pass) {
      Row* next = counts[pass].data();
      const int shift = 32 + pass * digit_bits;
      if (next[(entries[0] >> shift) & (digits - 1)] == size) continue;
      Row total = 0;
      for (std::size_t digit = 0; digit < digits; ++digit)
        total += std::exchange(next[digit], total);
      context_.serial_blocks(size, [=](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) {
          const Entry entry = entries[i];
          spare[next[(entry >> shift) & (digits - 1)]++] = entry;
        }
      });
      std::swap(entries, spare);
      swapped = !swapped;
    }
    return swapped;
  }

  const double* values_;
  const Context& context_;
};

// A magnitude that few of the nonzero values are below, judged from a sample.
std::int64_t small_magnitude(const double* values, const Row* rows, std::size_t size) {
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < size; i += size / 32 + 1) {
    const double magnitude = std::abs(values[rows[i]]);
    if (magnitude > 0) least = std::min(least, magnitude);
  }
  return std::isinf(least) ? 0 : ordinal(least / 16, 0);
}

// Each row's value as a code, if all are small whole numbers, as labels, flags and most counts are.
// Missing values get the code `limit`.
std::optional<Buffer<Row>> as_codes(const Buffer<double>& values, Row limit) {
  constexpr std::size_t kRun = 256;
  Buffer<Row> codes(values.size());
  for (std::size_t begin = 0; begin < values.size(); begin += kRun) {
    bool whole = true;
    for (std::size_t row = begin; row < std::min(begin + kRun, values.size()); ++row) {
      const double value = values[row];
      const bool fits = (value >= 0) & (value < limit);
      codes[row] = static_cast<Row>(fits ? value : limit);
      const bool missing = std::isnan(value);
      whole &= (fits & (codes[row] == value)) | missing;
    }
    if (!whole) return std::nullopt;
  }
  return codes;
}

}  // namespace

Buffer<Row> sort_codes(const Buffer<Row>& codes, std::size_t count, const Context& context) {
  Buffer<Row> next(count, 0);
  context.serial_blocks(codes.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) ++next[codes[row]];
  });
  Row total = 0;
  for (Row& start : next) total += std::exchange(start, total);
  Buffer<Row> order(codes.size());
  context.serial_blocks(codes.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      Row& place = next[codes[row]];
      order[place & ~kTiedBit] = static_cast<Row>(row) | (place & kTiedBit);
      place = (place + 1) | kTiedBit;
    }
  });
  return order;
}

Buffer<Row> sort_rows(const Buffer<double>& values, const Context& context) {
  const std::size_t size = values.size();
  const auto limit = static_cast<Row>(std::min<std::size_t>(size / 4, 1 << kMostDigitBits));
  if (const auto codes = as_codes(values, limit)) return sort_codes(*codes, limit + 1, context);

  Buffer<Row> order(size);
  std::size_t present = 0;
  context.serial_blocks(size, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      order[present] = static_cast<Row>(row);
      present += std::isnan(values[row]) ? 0 : 1;
    }
  });
  for (std::size_t row = 0, next = present; next < size; ++row) {
    if (!std::isnan(values[row])) continue;
    order[next] = static_cast<Row>(row) | (next > present ? kTiedBit : 0);
    ++next;
  }
  Buffer<Entry> entries(present);
  Buffer<Entry> spare(present);
  Sorter(values.data(), context)
      .sort(order.data(), present, small_magnitude(values.data(), order.data(), present),
            entries.data(), spare.data());
  return order;
}

}  // namespace orbitmi
