// Neighbour queries in any subspace: numbers give the distance, labels the strata.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "columns/coordinates.hpp"
#include "search/cells.hpp"
#include "search/exclusion.hpp"
#include "search/line.hpp"
#include "search/pencils.hpp"
#include "search/plane.hpp"
#include "search/wide.hpp"

namespace orbitmi {

template <class T>
using Coordinates = std::vector<Coordinate<T>>;

// How many rows, the row itself included, lie within each row's radius.
class Counts {
 public:
  Counts() = default;
  explicit Counts(Buffer<Row> counts) : counts_(std::move(counts)) {}
  // With no numbers to measure, the whole stratum does.
  explicit Counts(Partition strata) : strata_(std::move(strata)) {}

  // A radius of 0 excludes even the row itself, which the formulas do count.
  Row operator[](Row row) const {
    return counts_.empty() ? strata_.size_at(row) : std::max<Row>(counts_[row], 1);
  }

  // Takes out the `excluded`, among which each row is itself.
  void leave_out(const Exclusion& exclusion, const Buffer<Row>& excluded) {
    for (Row row = 0; row < counts_.size(); ++row) {
      const Row others = std::max<Row>(excluded[row], 1) - 1;
      counts_[row] = exclusion.balance(counts_[row] - others, others, row);
    }
  }

 private:
  Buffer<Row> counts_;
  Partition strata_;
};

template <class T>
class Space {
 public:
  Space(std::initializer_list<const Coordinates<T>*> blocks, Partition strata,
        const Context& context)
      : strata_(std::move(strata)), context_(context) {
    for (const Coordinates<T>* block : blocks) {
      for (const Coordinate<T>& coordinate : *block) {
        axes_.push_back(coordinate.axis());
        column_ = coordinate.column;
        largest_level_ = std::max(largest_level_, column_->largest_level());
      }
    }
  }

  std::size_t dims() const { return axes_.size(); }

  // For a caller that needs the tree itself. Searches and counts otherwise pick their own index.
  void build_tree(const Context& context) { tree_.emplace(axes_, strata_, context); }

  Buffer<T> kth_distance(int k, const std::uint8_t* wanted, const Excluded& excluded = {}) const {
    if (tree_) return tree_->kth_distance(k, wanted, context_, excluded);
    // Only a tree can exclude rows.
    if (excluded.place == nullptr) {
      if (dims() == 1) return line(0).kth_distance(k, wanted, context_);
      if constexpr (std::is_integral_v<T>) {
        if (suits_wide_search(strata_, k))
          return wide_kth_distance(axes_, strata_, k, wanted, context_);
        if (wanted == nullptr && suits_pencils(dims(), strata_, largest_level_, k))
          return kth_distance_by_pencils(axes_, strata_, k, context_);
      }
    }
    return Tree<T>(axes_, strata_, context_).kth_distance(k, wanted, context_, excluded);
  }

  Windows windows(int axis, const Radii<T>& radii) const {
    return line(axis).windows(radii.along(axis), context_);
  }

  Counts count_within(const Radii<T>& radii) const {
    return axes_.empty() ? Counts(strata_) : Counts(count(radii));
  }

  // Corrects the result of count_within for the rows that each row excludes.
  void exclude(const Exclusion& exclusion, const Radii<T>& radii, Counts& counts) const {
    if (!axes_.empty()) return counts.leave_out(exclusion, count_excluded(exclusion, radii));
    counts = Counts(exclusion.sizes(strata_, context_));
  }

  // How many of the rows that each row excludes, and itself, lie within its radii.
  Buffer<Row> count_excluded(const Exclusion& exclusion, const Radii<T>& radii) const {
    // Past this many rows in a group, an index of the groups costs less than all their pairs.
    constexpr Row kLargeGroup = 400;
    if (!exclusion.takes_whole_groups() || exclusion.widest() < kLargeGroup) {
      return exclusion.count_within(axes_, strata_, radii, context_);
    }
    Space within({}, strata_.cross(exclusion.groups(), context_), context_);
    within.axes_ = axes_;
    within.column_ = column_;
    return within.count(radii);
  }

  const Tree<T>& tree() const { return tree_.value(); }  // NOLINT(*-unchecked-optional-access)

 private:
  Buffer<Row> count(const Radii<T>& radii) const {
    if (dims() > 2) {
      if constexpr (std::is_integral_v<T>) {
        if (radii.rest == radii.first && suits_cells(dims(), strata_)) {
          return std::move(count_in_cells(axes_, {}, {}, strata_, radii.first, context_)[0]);
        }
      }
      return Tree<T>(axes_, strata_, context_).count_within(radii, context_);
    }
    if (dims() == 2) return Planes(windows(0, radii), context_).count(windows(1, radii), context_);
    if constexpr (std::is_integral_v<T>) {
      if (strata_.groups() == 1 && axes_[0].value == column_->scores()) {
        return count_ranks(radii.along(0));
      }
    }
    return windows(0, radii).sizes(context_);
  }

  Line<T> line(int axis) const { return {axes_[axis], strata_, context_}; }

  Buffer<Row> count_ranks(const std::int32_t* radius) const {
    Buffer<Row> counts(column_->rows());
    context_.parallel_blocks(counts.size(), [&](std::size_t begin, std::size_t end) {
      column_->count_within(column_->scores() + begin, radius + begin, end - begin,
                            counts.data() + begin);
    });
    return counts;
  }

  std::vector<Axis<T>> axes_;
  const Column* column_ = nullptr;  // that of the last axis
  Row largest_level_ = 0;
  Partition strata_;
  std::optional<Tree<T>> tree_;
  const Context& context_;
};

}  // namespace orbitmi
