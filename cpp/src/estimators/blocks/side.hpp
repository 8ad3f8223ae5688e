// One block of columns, as the inputs that its summaries are made of.
#pragma once

#include <vector>

#include "estimators/blocks/linear.hpp"
#include "orbitmi/column.hpp"

namespace orbitmi::blocks {

// A standardized function of a block.
struct Atom {
  Dense values;
  const Column* source = nullptr;  // the column, if it depends on only one
  double spent = 0;                // the degrees of freedom that finding it took

  Atom copy() const { return {values.copy(), source, spent}; }
};

// The values themselves, Chebyshev's polynomials of their image in (-1, 1), and their square.
// All are standardized. The polynomials are bounded, so a few far rows cannot carry a fit.
Features curves_of(const Atom& atom, std::size_t degree);

// The degree that so many rows can bear.
std::size_t finest_degree(const Frame& frame);

Column column_of(const Dense& values, const Context& context);

Dense scores_of(const Dense& values, const Context& context);

// The normal scores of each row's distance from the centre.
Dense radius_of(const Features& white, const Frame& frame);

struct Side {
  // `held` is white, and is taken out of every input.
  Side(const Columns& columns, const Features& held, const Frame& frame);

  // Normal scores, and indicators of unordered labels. With two or more, the radius comes last.
  std::vector<Atom> inputs;
  Features squares;  // of the inputs, standardized
  Features white;
};

}  // namespace orbitmi::blocks
