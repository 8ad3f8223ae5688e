// Where two blocks are related in ways that straight lines miss.
#pragma once

#include <optional>
#include <vector>

#include "estimators/blocks/side.hpp"

namespace orbitmi::blocks {

// A place to start fitting a link from.
struct Seed {
  Atom x;
  Atom y;
  double strength;  // roughly a squared correlation
};

// Strongest first. If the blocks are jointly Gaussian, what a line leaves of each is independent of
// the other, and there are almost surely none.
std::vector<Seed> find_seeds(const Side& x, const Side& y, const Canonical& pairs,
                             const Frame& frame);

// The direction of the white block whose square has most to do with `target`, if that is more than
// chance (Li 1992).
std::optional<Atom> find_bowl(const Features& white, const Dense& target, const Frame& frame);

}  // namespace orbitmi::blocks
