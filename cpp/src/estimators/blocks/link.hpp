// A link: one summary of each block, fitted so that the two are as correlated as they can be.
#pragma once

#include <optional>

#include "estimators/blocks/seeds.hpp"

namespace orbitmi::blocks {

// A side, and the white functions of it that a new summary is to be uncorrelated with.
struct Terrain {
  const Side& side;
  const Features& known;
};

struct Link {
  Atom x;
  Atom y;
};

// Alternating conditional expectations (Breiman, Friedman 1985), with each side's terms chosen by
// forward selection. Only what bears on the seed enters, so separate links stay apart.
// There is none if the summaries are no more correlated than their fit would make noise.
std::optional<Link> fit_link(const Seed& seed, const Terrain& x, const Terrain& y,
                             const Frame& frame);

}  // namespace orbitmi::blocks
