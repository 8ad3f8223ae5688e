// A table of x against y in each stratum of z, stored as the cells that have rows.
#pragma once

#include <span>
#include <vector>

#include "columns/levels.hpp"
#include "columns/sample.hpp"
#include "orbitmi/association.hpp"
#include "orbitmi/estimate.hpp"
#include "orbitmi/partition.hpp"

namespace orbitmi {

class Contingency {
 public:
  // Takes every column as labels.
  Contingency(const Sample& sample, const Context& context);
  // One stratum, from the sizes of x's and y's levels and the cells that have rows.
  Contingency(std::span<const Row> x, std::span<const Row> y, std::span<const Cell> cells,
              const Context& context);

  // Plug-in I(x; y | z).
  double information() const;

  // The plug-in value less its expectation over tables with these margins, scaled so that a label
  // against itself keeps its entropy. This is adjusted MI (Vinh, Epps, Bailey 2010) in nats.
  Estimate adjusted_information(bool describe_null) const;

  // With `unbiased`, each stratum's part is multiplied by (N - 1) / N.
  double chi2(bool unbiased) const;

  TableTest test() const;

  // `repeats` of a stratum's rows or columns have this `total`.
  struct Margin {
    Row stratum;
    Row total;
    double repeats;
  };

 private:
  struct Entry {
    Row stratum;
    Row count;
    Row row_total;
    Row column_total;
  };

  template <class Body>
  void for_each_stratum(const Body& body) const;

  const Context& context_;
  Row rows_ = 0;
  std::vector<Row> strata_;  // their sizes
  std::vector<Margin> xz_;   // by stratum and total
  std::vector<Margin> yz_;
  std::vector<Entry> cells_;
};

// Shannon entropy of the groups' frequencies.
double shannon_entropy(const Partition& partition);

}  // namespace orbitmi
