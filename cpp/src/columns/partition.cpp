#include "orbitmi/partition.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "runtime/scatter.hpp"

namespace orbitmi {

Partition::Partition(Buffer<Row> group, std::vector<Row> size, std::vector<Row> member)
    : rows_(static_cast<Row>(group.size())) {
  if (size.size() > 1) {
    data_ =
        std::make_shared<const Data>(Data{std::move(group), std::move(size), std::move(member)});
  }
}

Partition Partition::from_codes(Buffer<Row> code, std::size_t codes, const Context& context) {
  Buffer<Row> group_of_code = scatter_target<Row>(codes, context);
  std::fill(group_of_code.begin(), group_of_code.end(), kNoRow);
  std::vector<Row> size;
  std::vector<Row> member;
  context.serial_blocks(code.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      Row& group = group_of_code[code[row]];
      if (group == kNoRow) {
        group = static_cast<Row>(size.size());
        size.push_back(0);
        member.push_back(static_cast<Row>(row));
      }
      code[row] = group;
      ++size[group];
    }
  });
  return {std::move(code), std::move(size), std::move(member)};
}

Row Partition::smallest() const { return data_ ? std::ranges::min(data_->size) : rows_; }

Row Partition::largest() const {
  return data_ ? *std::max_element(data_->size.begin(), data_->size.end()) : rows_;
}

std::vector<Row> Partition::starts() const {
  std::vector<Row> start(groups() + 1, 0);
  for (Row group = 0; group < groups(); ++group) start[group + 1] = start[group] + size(group);
  return start;
}

Buffer<Row> Partition::arrange(const Row* order, const Context& context) const {
  Buffer<Row> arranged = scatter_target<Row>(rows_, context);
  if (!data_) {
    if (order != nullptr) {
      std::copy_n(order, rows_, arranged.data());
    } else {
      std::iota(arranged.begin(), arranged.end(), Row{0});
    }
    return arranged;
  }
  std::vector<Row> next = starts();
  const Row* group = data_->group.data();
  const auto row_at = [order](std::size_t i) { return order != nullptr ? order[i] : Row(i); };
  context.serial_blocks(rows_, [&, out = arranged.data()](std::size_t begin, std::size_t end) {
    // A few counters in memory would wait for each other, so they are the bytes of a register.
    for (constexpr std::size_t kRun = 255; groups() <= 8 && begin + kRun <= end; begin += kRun) {
      std::array<Row, 8> first{};
      std::copy_n(next.begin(), groups(), first.begin());
      std::uint64_t counts = 0;
      for (std::size_t i = begin; i < begin + kRun; ++i) {
        const Row row = row_at(i);
        const Row own = group[row];
        out[first[own] + (counts >> 8 * own & 255)] = row;
        counts += std::uint64_t{1} << 8 * own;
      }
      for (Row own = 0; own < groups(); ++own) next[own] += counts >> 8 * own & 255;
    }
    for (std::size_t i = begin; i < end; ++i) out[next[group[row_at(i)]]++] = row_at(i);
  });
  return arranged;
}

Partition Partition::cross(const Partition& other, const Context& context) const {
  if (!data_) return other;
  if (!other.data_) return *this;
  const Row* ours = data_->group.data();
  const Row* theirs = other.data_->group.data();
  const Row width = other.groups();
  Buffer<Row> cell = scatter_target<Row>(rows_, context);

  const std::size_t table = std::size_t{groups()} * width;
  if (table <= 2 * std::size_t{rows_}) {
    for (Row row = 0; row < rows_; ++row) cell[row] = ours[row] * width + theirs[row];
    return from_codes(std::move(cell), table, context);
  }

  // The table would be mostly empty, so take our groups one at a time, and code each cell by
  // the position of its first row.
  const Buffer<Row> arranged = arrange(nullptr, context);
  const std::vector<Row> start = starts();
  Buffer<Row> after_first(width, 0);
  context.serial_blocks(rows_, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      const Row row = arranged[i];
      Row& mark = after_first[theirs[row]];
      mark = mark > start[ours[row]] ? mark : static_cast<Row>(i + 1);
      cell[row] = mark - 1;
    }
  });
  return from_codes(std::move(cell), rows_, context);
}

}  // namespace orbitmi
