// The tree's count on two axes, in a time that does not grow with the counts.
#pragma once

#include <cstddef>
#include <vector>

#include "search/line.hpp"

namespace orbitmi {

// One axis's windows, ready to be crossed with those of any other.
class Planes {
 public:
  Planes(Windows along, const Context& context);

  const Windows& along() const { return along_; }

  // For each row, how many rows lie in both of its windows.
  Buffer<Row> count(const Windows& across, const Context& context) const;

 private:
  // Only differences count, so a run of positions can have a sweep of its own from its first edge.
  struct Run {
    std::size_t first = 0;
    std::size_t size = 0;
    Buffer<Row> stops;
  };

  Windows along_;
  std::vector<Run> runs_;
};

}  // namespace orbitmi
