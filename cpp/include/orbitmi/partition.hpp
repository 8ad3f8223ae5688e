// Rows divided into groups: the levels of a label, the strata of a condition, the cells of a table.
#pragma once

#include <memory>
#include <vector>

#include "orbitmi/buffer.hpp"
#include "orbitmi/context.hpp"
#include "orbitmi/types.hpp"

namespace orbitmi {

// Immutable and cheap to copy. No group is empty.
class Partition {
 public:
  // All rows in one group.
  explicit Partition(Row rows = 0) : rows_(rows) {}

  // `group` gives each row's group, `size` each group's row count and `member` one row of each.
  Partition(Buffer<Row> group, std::vector<Row> size, std::vector<Row> member);

  // Groups rows by a code below `codes`, numbering the groups in order of appearance.
  static Partition from_codes(Buffer<Row> code, std::size_t codes, const Context& context);

  Row rows() const { return rows_; }
  Row groups() const { return data_ ? static_cast<Row>(data_->size.size()) : 1; }
  Row group_of(Row row) const { return data_ ? data_->group[row] : 0; }
  Row size(Row group) const { return data_ ? data_->size[group] : rows_; }
  Row member(Row group) const { return data_ ? data_->member[group] : 0; }
  Row size_at(Row row) const { return size(group_of(row)); }
  Row smallest() const;
  Row largest() const;

  // Where each group begins in `arrange`'s result, followed by the row count.
  std::vector<Row> starts() const;

  // The rows group by group; within a group as in `order`, or ascending when that is null.
  Buffer<Row> arrange(const Row* order, const Context& context) const;

  // The non-empty intersections of our groups with those of `other`. There are never more than
  // rows, however many partitions are crossed.
  Partition cross(const Partition& other, const Context& context) const;

 private:
  struct Data {
    Buffer<Row> group;
    std::vector<Row> size;
    std::vector<Row> member;
  };

  Row rows_;
  std::shared_ptr<const Data> data_;
};

}  // namespace orbitmi
