// The information between two blocks as a sum over links.
#pragma once

#include <functional>
#include <vector>

#include "estimators/blocks/seeds.hpp"

namespace orbitmi::blocks {

// The k-NN estimate for a few columns against a few others.
using Neighbours = std::function<double(const Columns&, const Columns&)>;

// With F and G for the summaries so far, a link (f, g) adds at least I(f; g) - I(f; F), and at
// least I(f; g) - I(g; G). So the sum is a lower bound, and each term needs only a few columns.
// What the links leave is taken as Gaussian.
double sum_links(const Side& x, const Side& y, std::vector<Seed> seeds,
                 const Neighbours& neighbours, const Frame& frame);

}  // namespace orbitmi::blocks
