// The rows and columns that one estimate really uses.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "orbitmi/column.hpp"

namespace orbitmi {

// What becomes of whole numbers that act as codes.
enum class Codes : std::uint8_t { as_labels, as_numbers };

// Cheap to copy. Keeps alive the columns that it had to make.
class Sample : public Variables {
 public:
  // The rows where no column is missing. Throws std::invalid_argument on unequal lengths.
  // A single group counts as none.
  Sample(const Variables& variables, const Context& context);

  Row rows() const { return rows_; }

  // Without constant columns, and in an order that their contents alone decide. Columns with the
  // same ranks get different dithers, since a shared one would pass for information.
  Sample canonical(const Context& context, Codes codes = Codes::as_labels) const;

  // Keeps each column's kind.
  Sample take(const Buffer<Row>& rows, const Context& context) const;

  // With what `make` returns for each column of x in turn.
  Sample with_x(const std::function<Column(const Column&)>& make) const;

 private:
  template <class Make>
  void replace(Columns& columns, const Make& make);
  void take_groups(const Buffer<Row>& rows, const Context& context);
  void read_codes_as_labels(const Context& context);
  void separate_twins(const Context& context);

  std::vector<std::shared_ptr<const Column>> owned_;
  Row rows_ = 0;
};

// One variable, divided as the estimators treat it.
struct Block {
  Block(const Columns& columns, Row rows, const Context& context);

  Columns numbers;
  Partition labels;
};

// Groups of rows that agree in all these columns, within the groups of `within`.
Partition cross_levels(const Columns& columns, Partition within, const Context& context);

// The length of the columns in the first job, to size the work by.
Row rows_of(const std::vector<Variables>& jobs);

}  // namespace orbitmi
