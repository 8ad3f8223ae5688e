#include "columns/sample.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "columns/codes.hpp"

namespace orbitmi {
namespace {

bool by_key(const Column* a, const Column* b) {
  // Among twins, whose values may differ though their ranks do not.
  const auto tie_break = [](const Column* c) { return std::pair(c->key(), c->values()[0]); };
  return tie_break(a) < tie_break(b);
}

}  // namespace

template <class Make>
void Sample::replace(Columns& columns, const Make& make) {
  for (const Column*& column : columns) {
    owned_.push_back(std::make_shared<const Column>(make(*column)));
    column = owned_.back().get();
  }
}

Sample::Sample(const Variables& variables, const Context& context) : Variables(variables) {
  if (x.empty()) throw std::invalid_argument("x has no columns");
  Columns incomplete;
  Columns grouping(groups == nullptr ? 0 : 1, groups);
  for (const Columns* columns : {&x, &y, &given, &grouping}) {
    for (const Column* column : *columns) {
      if (column == nullptr) throw std::invalid_argument("a column is null");
      if (column->rows() != x[0]->rows()) throw std::invalid_argument("columns differ in length");
      if (column->missing() > 0) incomplete.push_back(column);
    }
  }
  rows_ = x[0]->rows();
  if (groups != nullptr && groups->level_count() <= 1) groups = nullptr;
  if (incomplete.empty()) return;

  Buffer<Row> found(rows_);
  Row complete = 0;
  context.serial_blocks(rows_, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      bool missing = false;
      for (const Column* column : incomplete) missing |= std::isnan(column->values()[row]);
      found[complete] = static_cast<Row>(row);
      complete += missing ? 0 : 1;
    }
  });
  Buffer<Row> rows(complete);
  std::copy_n(found.data(), complete, rows.data());
  rows_ = complete;
  for (Columns* columns : {&x, &y, &given}) {
    replace(*columns, [&](const Column& c) { return c.take(rows, c.requested_kind(), context); });
  }
  take_groups(rows, context);
}

void Sample::take_groups(const Buffer<Row>& rows, const Context& context) {
  if (groups == nullptr) return;
  Columns grouping{groups};
  replace(grouping, [&](const Column& c) { return c.take(rows, Kind::nominal, context); });
  groups = grouping[0]->level_count() > 1 ? grouping[0] : nullptr;
}

Sample Sample::canonical(const Context& context, Codes codes) const {
  Sample sample = *this;
  for (Columns* columns : {&sample.x, &sample.y, &sample.given}) {
    std::erase_if(*columns, [](const Column* column) { return column->level_count() <= 1; });
    std::sort(columns->begin(), columns->end(), by_key);
  }
  if (codes == Codes::as_labels) sample.read_codes_as_labels(context);
  if (std::lexicographical_compare(sample.y.begin(), sample.y.end(), sample.x.begin(),
                                   sample.x.end(), by_key)) {
    std::swap(sample.x, sample.y);
  }
  sample.separate_twins(context);
  return sample;
}

void Sample::read_codes_as_labels(const Context& context) {
  if (x.size() != 1 || y.size() != 1) return;
  if (!std::ranges::all_of(given, [](const Column* column) { return column->is_label(); })) return;
  const auto as_labels = [&](const Column& column) {
    return column.take(Partition(rows_).arrange(nullptr, context), Kind::nominal, context);
  };
  const bool y_has_codes = acts_as_codes(*y[0], *x[0], context);
  if (acts_as_codes(*x[0], *y[0], context)) replace(x, as_labels);
  if (y_has_codes) replace(y, as_labels);
}

void Sample::separate_twins(const Context& context) {
  std::vector<std::uint64_t> seen;
  for (Columns* columns : {&given, &y, &x}) {
    for (const Column*& column : *columns) {
      if (column->is_label()) continue;
      const std::uint64_t salt = std::count(seen.begin(), seen.end(), column->key());
      seen.push_back(column->key());
      if (salt == 0) continue;
      const Buffer<Row> all = Partition(rows_).arrange(nullptr, context);
      Columns twin{column};
      replace(twin, [&](const Column& c) { return c.take(all, c.kind(), context, salt); });
      column = twin[0];
    }
  }
}

Sample Sample::with_x(const std::function<Column(const Column&)>& make) const {
  Sample sample = *this;
  sample.replace(sample.x, make);
  return sample;
}

Sample Sample::take(const Buffer<Row>& rows, const Context& context) const {
  Sample sample = *this;
  sample.rows_ = static_cast<Row>(rows.size());
  for (Columns* columns : {&sample.x, &sample.y, &sample.given}) {
    sample.replace(*columns, [&](const Column& c) { return c.take(rows, c.kind(), context); });
  }
  sample.take_groups(rows, context);
  return sample;
}

Block::Block(const Columns& columns, Row rows, const Context& context) : labels(rows) {
  for (const Column* column : columns) {
    if (column->is_label()) {
      labels = labels.cross(column->levels(context), context);
    } else {
      numbers.push_back(column);
    }
  }
}

Partition cross_levels(const Columns& columns, Partition within, const Context& context) {
  for (const Column* column : columns) within = within.cross(column->levels(context), context);
  return within;
}

Row rows_of(const std::vector<Variables>& jobs) {
  return jobs.empty() || jobs[0].x.empty() || jobs[0].x[0] == nullptr ? 0 : jobs[0].x[0]->rows();
}

}  // namespace orbitmi
