// A table of x against y in each stratum of z, stored as the cells that have rows.
#pragma once

#include "columns/sample.hpp"
#include "orbitmi/association.hpp"
#include "orbitmi/estimate.hpp"
#include "orbitmi/partition.hpp"

namespace orbitmi {

class Contingency {
 public:
  // Takes every column as labels.
  Contingency(const Sample& sample, const Context& context);

  // Plug-in I(x; y | z).
  double information() const;

  // The plug-in value less its expectation over tables with these margins, scaled so that a label
  // against itself keeps its entropy. This is adjusted MI (Vinh, Epps, Bailey 2010) in nats.
  Estimate adjusted_information(bool describe_null) const;

  // With `unbiased`, each stratum's part is multiplied by (N - 1) / N.
  double chi2(bool unbiased) const;

  TableTest test() const;

 private:
  template <class Body>
  void for_each_stratum(const Body& body) const;

  const Context& context_;
  Partition z_;
  Partition xz_;
  Partition yz_;
  Partition cells_;
};

// Shannon entropy of the groups' frequencies.
double shannon_entropy(const Partition& partition);

}  // namespace orbitmi
