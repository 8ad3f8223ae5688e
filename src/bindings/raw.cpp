#include "raw.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <exception>
#include <initializer_list>
#include <limits>
#include <new>

namespace orbitmi::raw {
namespace {

constexpr int kMostThreads = 1024;

struct Refusal : std::exception {
  explicit Refusal(Status status) : status(status) {}
  Status status;
};

void require(bool holds, Status otherwise) {
  if (!holds) throw Refusal(otherwise);
}

void check(std::initializer_list<Block> blocks, std::ptrdiff_t rows, const Settings& settings) {
  require(rows > 0 && static_cast<std::size_t>(rows) <= kMaxRows, kBadShape);
  std::ptrdiff_t columns = 0;
  for (const Block& block : blocks) {
    require(block.columns >= 0 && block.columns <= kMaxDims - columns, kBadShape);
    require(block.values != nullptr || block.columns == 0, kNullPointer);
    columns += block.columns;
  }
  require(settings.k >= 1 && settings.k <= kMaxK, kBadOption);
  require(settings.threads >= 1 && settings.threads <= kMostThreads, kBadOption);
  for (const Block& block : blocks) {
    require(std::all_of(block.values, block.values + rows * block.columns,
                        [](double value) { return std::isfinite(value); }),
            kNotFinite);
  }
}

// The kind of a column that the caller has not declared.
using Guess = Kind (*)(const double* values, std::ptrdiff_t rows, std::ptrdiff_t stride);

Kind by_levels(const double* /*values*/, std::ptrdiff_t /*rows*/, std::ptrdiff_t /*stride*/) {
  return Kind::automatic;
}

Kind by_wholeness(const double* values, std::ptrdiff_t rows, std::ptrdiff_t stride) {
  for (std::ptrdiff_t row = 0; row < rows; ++row) {
    if (std::floor(values[row * stride]) < values[row * stride]) return Kind::continuous;
  }
  return Kind::discrete;
}

// Owns the columns of one call. Blocks must be added in the order of Settings::discrete.
class Prepared {
 public:
  Prepared(std::ptrdiff_t rows, const Settings& settings, Guess guess)
      : rows_(rows), settings_(settings), guess_(guess), context_(settings.threads) {}

  const Context& context() const { return context_; }

  Columns add(Block block) {
    Columns added;
    for (std::ptrdiff_t i = 0; i < block.columns; ++i) {
      const int flag = settings_.discrete == nullptr ? -1 : int{settings_.discrete[owned_.size()]};
      require(flag >= -1 && flag <= 1, kBadOption);
      const Kind declared = flag == 1 ? Kind::discrete : Kind::continuous;
      const Kind kind = flag < 0 ? guess_(block.values + i, rows_, block.columns) : declared;
      added.push_back(&owned_.emplace_back(block.values + i, rows_, block.columns, kind,
                                           settings_.seed, context_.sized_for(rows_)));
    }
    return added;
  }

 private:
  std::ptrdiff_t rows_;
  Settings settings_;
  Guess guess_;
  Context context_;
  std::deque<Column> owned_;
};

template <class Work>
Status guarded(double* out, const Work& work) noexcept {
  if (out == nullptr) return kNullPointer;
  *out = std::numeric_limits<double>::quiet_NaN();
  try {
    *out = work();
    return std::isnan(*out) ? kTooFewRows : kOk;
  } catch (const Refusal& refusal) {
    return refusal.status;
  } catch (const std::bad_alloc&) {
    return kNoMemory;
  } catch (...) {
    return kFailed;
  }
}

}  // namespace

int mutual_info(Block x, Block y, Block given, std::ptrdiff_t rows, const Settings& settings,
                double* out) noexcept {
  return guarded(out, [&] {
    require(x.columns > 0 && y.columns > 0, kBadShape);
    check({x, y, given}, rows, settings);
    Prepared prepared(rows, settings, by_levels);
    const Variables variables{prepared.add(x), prepared.add(y), prepared.add(given)};
    Options options;
    options.k = settings.k;
    return orbitmi::mutual_info(variables, options, prepared.context()).value;
  });
}

int entropy(Block x, std::ptrdiff_t rows, const Settings& settings, double* out) noexcept {
  return guarded(out, [&] {
    require(x.columns > 0, kBadShape);
    check({x}, rows, settings);
    Prepared prepared(rows, settings, by_wholeness);
    const Columns columns = prepared.add(x);
    for (const Column* column : columns) {
      if (column->is_label()) continue;
      require(column->level_count() == 1 || rows > settings.k, kTooFewRows);
      require(find_point_mass(*column) == kNoRow, kPointMass);
    }
    return orbitmi::entropy(columns, settings.k, prepared.context());
  });
}

const char* message(int status) noexcept {
  static_assert(kMaxRows == 100'000'000 && kMaxDims == 512 && kMaxK == 1000,
                "the messages state these limits");
  switch (status) {
    case kOk:
      return "no error";
    case kNullPointer:
      return "an array or the result is a null pointer";
    case kBadShape:
      return "pass 1 to 100,000,000 rows, a column or more in x and y, and at most 512 in all";
    case kBadOption:
      return "k must be 1 to 1,000, threads 1 to 1,024, and each discrete flag -1, 0 or 1";
    case kNotFinite:
      return "an array holds NaN or infinity; leave those rows out";
    case kTooFewRows:
      return "too few rows have neighbours; lower k or pass more rows";
    case kPointMass:
      return "a point mass among continuous values has no differential entropy";
    case kNoMemory:
      return "out of memory";
    case kFailed:
      return "the estimate failed inside orbitmi";
    default:
      return "unknown status";
  }
}

}  // namespace orbitmi::raw
