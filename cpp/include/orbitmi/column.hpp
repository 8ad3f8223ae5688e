// A column, sorted and typed once for any number of estimates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "orbitmi/buffer.hpp"
#include "orbitmi/context.hpp"
#include "orbitmi/memo.hpp"
#include "orbitmi/partition.hpp"
#include "orbitmi/types.hpp"

namespace orbitmi {
namespace kernels {
struct Ranks;
}  // namespace kernels

enum class Kind : std::uint8_t {
  automatic,   // discrete if the values have few, well-filled levels; else continuous
  continuous,  // numbers
  discrete,    // ordered levels
  nominal,     // codes of unordered labels
};

// Immutable, so any number of threads may read one.
//
// A complete continuous column has a score for each row: its mid-rank plus a dither of half a
// rank, in units of 2^-shift() ranks. The dither breaks ties in distance and keeps tied values
// clustered. It follows from the seed and the ranks alone, so it is the same in every call.
class Column {
 public:
  // Copies `rows` values that lie `stride` elements apart. NaN marks a missing value.
  // Throws std::invalid_argument on an infinity or more than kMaxRows rows.
  Column(const double* values, std::size_t rows, std::ptrdiff_t stride = 1,
         Kind kind = Kind::automatic, std::uint64_t seed = 0, const Context& context = Context());

  // What the constructor makes of these rows' values, without sorting again. Rows may repeat.
  // Another `salt` gives another dither.
  Column take(const Buffer<Row>& rows, Kind kind, const Context& context,
              std::uint64_t salt = 0) const;

  Row rows() const { return static_cast<Row>(values_.size()); }
  Row missing() const { return missing_; }
  Kind requested_kind() const { return requested_; }
  Kind kind() const { return kind_; }  // never automatic
  bool is_label() const { return kind_ != Kind::continuous; }
  // Equal for columns with the same ranks, or for labels with the same groups.
  std::uint64_t key() const { return key_; }

  const double* values() const { return values_.data(); }
  // Rows by ascending value and score, the missing ones last.
  const Row* order() const { return order_.data(); }
  double ranked_value(Row position) const { return values_[order_[position]]; }

  // Distinct values, not counting the missing one.
  Row level_count() const;
  // Position in order() of a level's first row; level_count() gives the end of the last.
  Row level_start(Row level) const { return tied() ? level_start_[level] : level; }
  bool tied() const { return !level_start_.empty(); }
  Row largest_level() const { return largest_level_; }
  // Groups numbered by ascending value. Missing rows form a last group.
  Partition levels(const Context& context) const;

  int shift() const { return shift_; }
  const std::int32_t* scores() const { return scores_.data(); }
  const std::int32_t* sorted_scores() const { return sorted_scores_.data(); }

  // counts[i] = how many of our scores are strictly within radii[i] of centres[i].
  // Centres and radii have magnitudes below 2^30.
  void count_within(const std::int32_t* centres, const std::int32_t* radii, std::size_t size,
                    Row* counts) const;

  // What estimates work out from the column alone, and keep for the next.
  struct Memos {
    Memo<bool> follows_order;
    Memo<bool> looks_sorted;
    Memo<std::uint64_t> fingerprint;
    Memo<Buffer<std::int32_t>> normal_scores;
  };
  const Memos& memos() const { return memos_; }

 private:
  Column() = default;
  void finish(std::uint64_t salt, const Context& context);
  void find_levels(const Context& context);
  bool has_few_levels() const;
  std::uint64_t hash_ranks(const Context& context) const;
  void shuffle_ties(const Context& context);
  kernels::Ranks ranks() const;

  Buffer<double> values_;
  Buffer<Row> order_;
  std::vector<Row> level_start_;  // empty if no two rows are equal and none is missing
  Partition levels_;              // likewise
  Buffer<std::int32_t> scores_;
  Buffer<std::int32_t> sorted_scores_;
  Buffer<Row> level_at_;  // with ties, the level at each position of order_
  std::uint64_t seed_ = 0;
  std::uint64_t key_ = 0;
  Row missing_ = 0;
  Row largest_level_ = 1;
  int shift_ = 0;
  Kind requested_ = Kind::automatic;
  Kind kind_ = Kind::continuous;
  Memos memos_;
};

// The columns that make up one variable. They must outlive the call that takes them.
using Columns = std::vector<const Column*>;

// The question "what does x tell about y, given these?". All columns have the same length.
struct Variables {
  Columns x;
  Columns y;
  Columns given;
  // The subject, firm or trial of each row: groups are independent, rows within one are not.
  const Column* groups = nullptr;
};

}  // namespace orbitmi
