// One counting pass on a guess of each value's rank leaves heaps of a few rows, which vectors sort.
// Runs that the guess could not tell apart are then settled in the same way. A long column is first
// dealt into buckets, which fit the cache and can be sorted side by side.
#include "columns/sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "kernels/kernels.hpp"
#include "runtime/scatter.hpp"

namespace orbitmi {
namespace {

using kernels::ordinal;

constexpr std::size_t kMostCodes = 2048;
constexpr std::size_t kSmallRun = 32;
constexpr std::size_t kLong = 1 << 18;

int bit_width(std::uint64_t value) { return static_cast<int>(std::bit_width(value)); }

// Spreads keys about evenly over their range, in the same order. The map is linear within each of a
// few cells, whose widths follow a sample.
class Leveller {
 public:
  explicit Leveller(const Buffer<std::uint32_t>& keys)
      : shift_(32 - std::clamp(bit_width(keys.size()) - 5, 1, kMostCellBits)) {
    const std::size_t cells = std::size_t{1} << (32 - shift_);
    const std::size_t step = keys.size() / (8 * cells) | 1;
    std::fill_n(cells_.begin(), cells, Cell{0, 1});
    Row total = cells;
    for (std::size_t i = 0; i < keys.size(); i += step, ++total) ++cells_[keys[i] >> shift_].width;
    Row start = 0;
    for (Cell& cell : std::span(cells_).first(cells)) {
      cell = {start, cell.width * (UINT32_MAX / total)};
      start += cell.width;
    }
  }

  std::uint32_t operator()(std::uint32_t key) const {
    const std::uint64_t at = std::uint64_t{key} << (32 - shift_);
    const Cell cell = cells_[at >> 32];
    return cell.start + static_cast<Row>((at & UINT32_MAX) * cell.width >> 32);
  }

 private:
  static constexpr int kMostCellBits = 8;
  struct Cell {
    Row start;
    Row width;
  };

  int shift_;
  std::array<Cell, 1 << kMostCellBits> cells_{};
};

// Writes the positions in order of their keys. Those that may be out of order, since their keys are
// too close, form runs in ascending order, with kTiedBit on all but the first.
void sort_roughly(Buffer<std::uint32_t> keys, Row* order, const Context& context) {
  const std::size_t size = keys.size();
  // With 32 heaps or more, the two ends of a scale never share one.
  const int heap_bits = std::clamp(bit_width(size) - 5, 5, 14);
  const int row_bits = bit_width(size);
  Buffer<Row> ends(std::size_t{1} << heap_bits, 0);
  const Leveller level(keys);
  for (std::size_t first = 0; first < size; first += Context::kBlock, context.check()) {
    for (std::size_t i = first; i < std::min(first + Context::kBlock, size); ++i)
      ++ends[(keys[i] = level(keys[i])) >> (32 - heap_bits)];
  }
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), Row{0});

  // The rest of the key, above the position.
  Buffer<std::int32_t> entries = scatter_target<std::int32_t>(size + kernels::kSortAhead, context);
  std::fill_n(entries.data() + size, kernels::kSortAhead, 0);
  const Row rows = (Row{1} << row_bits) - 1;
  context.serial_blocks(size, [=, key = keys.data(), next = ends.data(), entry = entries.data()](
                                  std::size_t begin, std::size_t end) {
    for (auto i = static_cast<Row>(begin); i < end; ++i) {
      entry[next[key[i] >> (32 - heap_bits)]++] =
          static_cast<std::int32_t>((key[i] << heap_bits >> 1 & ~rows) | i);
    }
  });

  auto* sorted = reinterpret_cast<std::int32_t*>(keys.data());
  Row begin = 0;
  for (const Row end : ends) {
    if (end - begin <= kernels::kFewToSort) {
      kernels::active().sort.sort_few(&entries[begin], end - begin, sorted + begin);
    } else {
      for (Row i = begin; i < end; ++i) keys[i] = entries[i] & rows;
    }
    if (end / Context::kBlock > std::exchange(begin, end) / Context::kBlock) context.check();
  }
  order[0] = keys[0] & rows;
  context.serial_blocks(size - 1, [=, key = keys.data()](std::size_t first, std::size_t last) {
    for (std::size_t i = first + 1; i <= last; ++i)
      order[i] = (key[i] & rows) | ((key[i] ^ key[i - 1]) >> row_bits == 0 ? kTiedBit : 0);
  });
  for (const Row end : ends) {
    if (end < size) order[end] &= ~kTiedBit;
  }
}

// Puts `rows` in the `order` of their positions, with its kTiedBit.
void rearrange(Row* rows, Buffer<Row> order, const Context& context) {
  context.serial_blocks(order.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i)
      order[i] = (rows[order[i] & ~kTiedBit] & ~kTiedBit) | (order[i] & kTiedBit);
  });
  std::ranges::copy(order, rows);
}

void insertion_sort(const double* values, Row* rows, std::size_t size) {
  std::array<double, kSmallRun> sorted;  // NOLINT(*-member-init)
  for (std::size_t i = 0; i < size; ++i) {
    const Row row = rows[i] & ~kTiedBit;
    const double value = values[row];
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

void sort_some(const double* values, Row* rows, std::size_t size, std::int64_t floor,
               const Context& context);

// Writes the positions of `values`, which has no NaN. The range of every `step`-th does at first.
void sort_all(const double* values, std::size_t size, std::int64_t floor, std::size_t step,
              Row* order, const Context& context) {
  double low = values[0];
  double high = low;
  for (std::size_t i = step; i < size; i += step) {
    low = std::min(low, values[i]);
    high = std::max(high, values[i]);
  }
  kernels::Scale scale{floor, ordinal(low, floor), ordinal(high, floor), 0};
  scale.raised = std::countl_zero(
      (static_cast<std::uint64_t>(scale.high) - static_cast<std::uint64_t>(scale.low)) | 1);
  Buffer<std::uint32_t> keys(size);
  context.serial_blocks(size, [&](std::size_t begin, std::size_t end) {
    kernels::active().sort.write_places(scale, values + begin, end - begin, &keys[begin]);
  });
  sort_roughly(std::move(keys), order, context);

  const auto is_tied = [](Row entry) { return entry >= kTiedBit; };
  Row* const end = order + size;
  for (Row* run = order; (run = std::find_if(run, end, is_tied)) != end;) {
    Row* const first = run - 1;
    run = std::find_if_not(run, end, is_tied);
    sort_some(values, first, run - first, 0, context);
  }
}

// Orders `rows`, which are ascending but for kTiedBit and have no NaN.
void sort_some(const double* values, Row* rows, std::size_t size, std::int64_t floor,
               const Context& context) {
  if (size <= kSmallRun) return insertion_sort(values, rows, size);
  context.check();
  const auto value_of = [values](Row entry) { return values[entry & ~kTiedBit]; };
  const double first = value_of(rows[0]);
  if (std::all_of(rows, rows + size, [&](Row entry) { return value_of(entry) == first; })) {
    for (std::size_t i = 1; i < size; ++i) rows[i] |= kTiedBit;
    return;
  }
  Buffer<double> own(size);
  Buffer<Row> order(size);
  context.serial_blocks(size, [&](std::size_t begin, std::size_t end) {
    std::transform(rows + begin, rows + end, &own[begin], value_of);
  });
  sort_all(own.data(), size, floor, 1, order.data(), context);
  rearrange(rows, std::move(order), context);
}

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
void sort_positions(const double* values, std::size_t size, bool complete, Row* order,
                    const Context& context) {
  const std::int64_t floor = small_magnitude(values, size);
  if (complete && size > kSmallRun)
    return sort_all(values, size, floor, size < 4096 ? 1 : size / 1024, order, context);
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
  sort_some(values, order, present, floor, context);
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
    sort_positions(dealt.data() + starts[bucket], sorted.size(), bucket + 1 < buckets.count(),
                   sorted.data(), context);
    rearrange(rows, std::move(sorted), context);
  });
}

// Each row's value as a code, if all are small whole numbers, as labels, flags and most counts are.
// Missing values get the code `limit`.
std::optional<Buffer<Row>> as_codes(const Buffer<double>& values, Row limit,
                                    const Context& context) {
  constexpr std::size_t kRun = 32;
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

Buffer<Row> sort_rows(const Buffer<double>& values, bool complete, const Context& context) {
  const std::size_t size = values.size();
  const auto limit = static_cast<Row>(std::min<std::size_t>(size / 4, kMostCodes));
  if (const auto codes = as_codes(values, limit, context)) {
    return sort_codes(*codes, limit + 1, context);
  }

  Buffer<Row> order = scatter_target<Row>(size, context);
  // Buckets cost a little until the column outgrows the cache, which a second thread repays.
  const Context team = context.sized_for(size / 8);
  if (size < kLong && team.threads() == 1) {
    sort_positions(values.data(), size, complete, order.data(), context);
  } else {
    sort_in_buckets(values, order.data(), team);
  }
  return order;
}

}  // namespace orbitmi
