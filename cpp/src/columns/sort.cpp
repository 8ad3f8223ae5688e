// Sorts on a 32-bit approximation of each value, packed with its row into one word, and then
// settles the runs that the approximation could not tell apart. A long column is first dealt into
// buckets, which fit the cache and can be sorted side by side.
#include "columns/sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/scatter.hpp"

namespace orbitmi {
namespace {

using Entry = std::uint64_t;  // the approximation above the row
constexpr int kMostDigitBits = 11;
constexpr std::size_t kSmallRun = 48;
constexpr std::size_t kLong = 1 << 18;

Row row_of(Entry entry) { return static_cast<Row>(entry); }

// An integer that rises with the value. Magnitudes up to `floor` all map to 0, which spares the
// thousand exponents that lie between ordinary data and zero.
std::int64_t ordinal(double value, std::int64_t floor) {
  const auto bits = std::bit_cast<std::int64_t>(value);
  const std::int64_t magnitude = std::max<std::int64_t>((bits & INT64_MAX) - floor, 0);
  const std::int64_t sign = bits >> 63;
  return (magnitude ^ sign) - sign;
}

int bit_width(std::uint64_t value) { return static_cast<int>(std::bit_width(value)); }

template <int kPasses>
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
std::int64_t small_magnitude(const double* values, std::size_t size) {
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < size; i += size / 32 + 1) {
    const double magnitude = std::abs(values[i]);
    if (magnitude > 0) least = std::min(least, magnitude);
  }
  return std::isinf(least) ? 0 : ordinal(least / 16, 0);
}

// Writes the positions of `values` in ascending order, the missing ones last.
template <int kPasses>
void sort_positions(const double* values, std::size_t size, Row* order, const Context& context) {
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
  Buffer<Entry> spare = scatter_target<Entry>(present, context);
  Sorter<kPasses>(values, context)
      .sort(order, present, small_magnitude(values, size), entries.data(), spare.data());
}

// Ranges of values with about kRows rows each, judged from a sample. The last is for NaN.
class Buckets {
 public:
  static constexpr std::size_t kRows = 12000;

  explicit Buckets(const Buffer<double>& values)
      : count_(std::min<std::size_t>(values.size() / kRows, 1024)),
        floor_(small_magnitude(values.data(), values.size())) {
    std::vector<std::int64_t> sample;
    for (std::size_t row = 0; row < values.size(); row += values.size() / (32 * count_) | 1) {
      if (!std::isnan(values[row])) sample.push_back(ordinal(values[row], floor_));
    }
    if (sample.empty()) sample.push_back(0);
    low_ = *std::min_element(sample.begin(), sample.end());
    high_ = *std::max_element(sample.begin(), sample.end());
    shift_ = std::max(bit_width(cell_of(high_)) - kCellBits, 0);
    std::vector<Row> in_cell(cell_of(high_) + 1);
    for (const std::int64_t key : sample) ++in_cell[cell_of(key)];
    bucket_.reserve(in_cell.size());
    std::size_t below = 0;
    std::uint16_t bucket = 0;
    for (const Row rows : in_cell) {
      bucket_.push_back(bucket);
      if (rows > 0) bucket = static_cast<std::uint16_t>((below += rows) * count_ / sample.size());
    }
  }

  std::size_t count() const { return count_ + 1; }
  std::uint16_t of(double value) const {
    const std::uint16_t bucket = bucket_[cell_of(std::clamp(ordinal(value, floor_), low_, high_))];
    return std::isnan(value) ? static_cast<std::uint16_t>(count_) : bucket;
  }

 private:
  static constexpr int kCellBits = 14;
  std::uint64_t cell_of(std::int64_t key) const {
    return (static_cast<std::uint64_t>(key) - static_cast<std::uint64_t>(low_)) >> shift_;
  }

  std::size_t count_;
  std::int64_t floor_;
  std::int64_t low_ = 0;
  std::int64_t high_ = 0;
  int shift_ = 0;
  std::vector<std::uint16_t> bucket_;  // of each cell
};

void sort_in_buckets(const Buffer<double>& values, Row* order, const Context& context) {
  const std::size_t size = values.size();
  const Buckets buckets(values);
  // Each task takes a run of rows, and fills its own part of every bucket.
  const std::size_t runs = context.threads() == 1 ? 1 : 2 * std::size_t(context.threads());
  std::vector<std::vector<Row>> next(runs,
                                     std::vector<Row>(buckets.count() + Context::kCacheLineRows));
  Buffer<std::uint16_t> bucket_of(size);
  context.parallel_runs(size, runs, [&](std::size_t run, std::size_t begin, std::size_t end) {
    Row* count = next[run].data();
    for (std::size_t row = begin; row < end; ++row)
      ++count[bucket_of[row] = buckets.of(values[row])];
  });
  std::vector<Row> starts{0};
  for (std::size_t bucket = 0; bucket < buckets.count(); ++bucket) {
    Row end = starts.back();
    for (std::vector<Row>& places : next) end += std::exchange(places[bucket], end);
    starts.push_back(end);
  }
  Buffer<double> dealt = scatter_target<double>(size, context);
  context.parallel_runs(size, runs, [&](std::size_t run, std::size_t begin, std::size_t end) {
    Row* places = next[run].data();
    for (std::size_t row = begin; row < end; ++row) {
      const Row place = places[bucket_of[row]]++;
      prefetch_next_line(&dealt[place]);
      prefetch_next_line(order + place);
      dealt[place] = values[row];
      order[place] = static_cast<Row>(row);
    }
  });

  context.parallel_for(buckets.count(), [&](std::size_t bucket) {
    Row* rows = order + starts[bucket];
    Buffer<Row> sorted(starts[bucket + 1] - starts[bucket]);
    // A narrow range needs fewer digits to tell its values apart.
    const auto sort = sorted.size() < kLong ? sort_positions<2> : sort_positions<3>;
    sort(dealt.data() + starts[bucket], sorted.size(), sorted.data(), context);
    const std::vector<Row> dealt_rows(rows, rows + sorted.size());
    for (const Row entry : sorted) *rows++ = dealt_rows[entry & ~kTiedBit] | (entry & kTiedBit);
  });
}

// Each row's value as a code, if all are small whole numbers, as labels, flags and most counts are.
// Missing values get the code `limit`.
std::optional<Buffer<Row>> as_codes(const Buffer<double>& values, Row limit,
                                    const Context& context) {
  constexpr std::size_t kRun = 256;
  Buffer<Row> codes(values.size());
  for (std::size_t begin = 0; begin < values.size(); begin += kRun) {
    if (begin > 0 && begin % Context::kBlock == 0) context.check();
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
  Buffer<Row> order = scatter_target<Row>(codes.size(), context);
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
  if (const auto codes = as_codes(values, limit, context)) {
    return sort_codes(*codes, limit + 1, context);
  }

  Buffer<Row> order = scatter_target<Row>(size, context);
  // Buckets cost a little until the column outgrows the cache, which a second thread repays.
  const Context team = context.sized_for(size / 8);
  if (size < kLong && team.threads() == 1) {
    sort_positions<3>(values.data(), size, order.data(), context);
  } else {
    sort_in_buckets(values, order.data(), team);
  }
  return order;
}

}  // namespace orbitmi
