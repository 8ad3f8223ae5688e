// What must be settled before a neighbour search, and what follows from its terms.
#include "estimators/knn.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "conditions/window.hpp"
#include "search/space.hpp"

namespace orbitmi {
namespace {

// settle_tied_cells row by row, since each excludes other rows. `spaces` are the cells, xz, yz and
// z.
Wanted settle_tied_rows(const KnnProblem& problem, const std::array<const Partition*, 4>& spaces,
                        Terms& terms, const Context& context) {
  const Exclusion& exclusion = problem.exclusion;
  std::array<Counts, 4> sizes;
  context.parallel_for(sizes.size(), [&](std::size_t i) {
    sizes[i] = exclusion ? Counts(exclusion.sizes(*spaces[i], context)) : Counts(*spaces[i]);
  });
  const Buffer<Row> copies = exclusion ? exclusion.eligible(*spaces[0], context) : Buffer<Row>();
  const Digamma psi;
  Wanted wanted(problem.rows);
  context.serial_blocks(problem.rows, [&](std::size_t begin, std::size_t end) {
    for (auto row = static_cast<Row>(begin); row < end; ++row) {
      const Row others = exclusion ? copies[row] : sizes[0][row] - 1;
      wanted[row] = others < static_cast<Row>(problem.options.k) ? 1 : 0;
      if (wanted[row] != 0) continue;
      const Nats term =
          psi(sizes[0][row]) - psi(sizes[1][row]) - psi(sizes[2][row]) + psi(sizes[3][row]);
      terms.add(term);
      terms.add_spread(term, kCellShare);
      if (problem.pointwise != nullptr) problem.pointwise[row] = to_real(term);
    }
  });
  return wanted;
}

// A row with k or more exact copies has only the dither to tell its neighbours apart. Averaged
// over the dither its term is a function of four counts, so it takes that value and no search.
Wanted settle_tied_cells(const KnnProblem& problem, Terms& terms, const Context& context) {
  const auto k = static_cast<Row>(problem.options.k);
  for (const Block* block : {&problem.x, &problem.y, &problem.z}) {
    for (const Column* column : block->numbers) {
      if (column->largest_level() <= k) return {};
    }
  }
  const Partition z = cross_levels(problem.z.numbers, problem.z.labels, context);
  const Partition y = cross_levels(problem.y.numbers, problem.y.labels, context);
  const Partition xz = cross_levels(problem.x.numbers, problem.x.labels, context).cross(z, context);
  const Partition cells = xz.cross(y, context);
  if (cells.largest() <= k) return {};

  const Partition yz = y.cross(z, context);
  if (problem.exclusion || problem.pointwise != nullptr) {
    return settle_tied_rows(problem, {&cells, &xz, &yz, &z}, terms, context);
  }
  const Digamma psi;
  for (Row cell = 0; cell < cells.groups(); ++cell) {
    const Row size = cells.size(cell);
    if (size <= k) continue;
    const Row row = cells.member(cell);
    const Nats term = psi(size) - psi(xz.size_at(row)) - psi(yz.size_at(row)) + psi(z.size_at(row));
    terms.add(term, size);
    terms.add_spread(term, kCellShare * size);
  }
  Wanted wanted(problem.rows);
  context.parallel_blocks(problem.rows, [&](std::size_t begin, std::size_t end) {
    for (auto row = static_cast<Row>(begin); row < end; ++row) {
      wanted[row] = cells.size_at(row) <= k ? 1 : 0;
    }
  });
  return wanted;
}

// The rows that share their stratum with another, or nothing if all do.
std::optional<Buffer<Row>> rows_with_company(const Partition& strata) {
  Row alone = 0;
  for (Row stratum = 0; stratum < strata.groups(); ++stratum)
    alone += strata.size(stratum) == 1 ? 1 : 0;
  if (alone == 0) return std::nullopt;
  Buffer<Row> rows(strata.rows() - alone);
  for (Row row = 0, next = 0; row < strata.rows(); ++row) {
    if (strata.size_at(row) > 1) rows[next++] = row;
  }
  return rows;
}

bool shares_neighbours(const KnnProblem& problem) {
  const auto distinct = [](const Block& block) {
    return std::ranges::any_of(block.numbers, [](const Column* c) { return mostly_distinct(*c); });
  };
  return problem.rows < 5.0 * problem.options.k * problem.xyz.groups() ||
         !(distinct(problem.x) || distinct(problem.y));
}

// Whether every column has a single value in each group.
bool fixed_in_groups(const Sample& sample, const Partition& groups) {
  for (const Columns* columns : {&sample.x, &sample.y, &sample.given}) {
    for (const Column* column : *columns) {
      const double* values = column->values();
      for (Row row = 0; row < sample.rows(); ++row) {
        if (values[row] != values[groups.member(groups.group_of(row))]) return false;
      }
    }
  }
  return true;
}

// The other rows of such groups are mere copies, so one row stands for each.
Estimate from_one_row_each(const Sample& sample, const Partition& groups, Options options,
                           const Context& context, double* pointwise) {
  Buffer<Row> members(groups.groups());
  for (Row group = 0; group < groups.groups(); ++group) members[group] = groups.member(group);
  options.window = 0;
  Buffer<double> terms(members.size());
  Estimate result = pointwise_estimate(sample.take(members, context).canonical(context), options,
                                       context, terms.data());
  for (Row row = 0; pointwise != nullptr && row < sample.rows(); ++row) {
    pointwise[row] = terms[groups.group_of(row)];
  }
  result.rows = sample.rows();
  result.window = kWholeGroup;
  return result;
}

}  // namespace

KnnProblem::KnnProblem(const Sample& sample, const Options& options, const Context& context)
    : rows(sample.rows()),
      options(options),
      x(sample.x, rows, context),
      y(sample.y, rows, context),
      z(sample.given, rows, context),
      xz(x.labels.cross(z.labels, context)),
      yz(y.labels.cross(z.labels, context)),
      xyz(xz.cross(y.labels, context)) {
  window = window_for(sample, options, context);
  if (window == 0) return;
  const Partition groups =
      sample.groups != nullptr ? sample.groups->levels(context) : Partition(rows);
  exclusion = Exclusion(groups, window, options.window == kAutomaticWindow, context);
  if (exclusion) eligible = exclusion.eligible(xyz, context);
}

Estimate from_neighbours(const Sample& sample, const Options& options, const Context& context,
                         double* pointwise) {
  if (sample.groups != nullptr && options.method == Method::automatic &&
      options.window == kAutomaticWindow) {
    const Partition groups = sample.groups->levels(context);
    if (groups.largest() > 1 && fixed_in_groups(sample, groups))
      return from_one_row_each(sample, groups, options, context, pointwise);
  }
  KnnProblem problem(sample, options, context);
  if (problem.exclusion && 2 * problem.window + 1 >= problem.rows && sample.groups == nullptr) {
    return {std::numeric_limits<double>::quiet_NaN(), problem.rows};
  }
  problem.pointwise = pointwise;
  if (pointwise != nullptr) std::fill_n(pointwise, problem.rows, 0.0);
  if (const auto rows = rows_with_company(problem.xyz)) {
    // A row alone in its stratum has no neighbour and is left out. The default also counts it as
    // no information, or a few chance pairs would speak for a column of names.
    Estimate rest;
    Buffer<double> terms(pointwise != nullptr ? rows->size() : 0);
    if (!rows->empty()) {
      const Sample kept = sample.take(*rows, context).canonical(context);
      rest = pointwise != nullptr ? pointwise_estimate(kept, options, context, terms.data())
                                  : estimate(kept, options, context);
    }
    const double share = options.transform == Transform::rank ? 1.0 * rest.rows / problem.rows : 1;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      pointwise[(*rows)[i]] = terms[i] * (share * problem.rows / rest.rows);
    }
    rest.value *= share;
    rest.null_sd *= share;
    rest.rows = problem.rows;
    return rest;
  }

  const bool textbook = options.transform == Transform::none &&
                        (options.method == Method::ksg1 || options.method == Method::ksg2);
  Terms terms;
  const Wanted wanted = textbook ? Wanted() : settle_tied_cells(problem, terms, context);
  terms += ksg(problem, wanted, context);

  Estimate result;
  result.rows = problem.rows;
  result.window = problem.window;
  result.value = terms.sum() / problem.rows;
  if (options.describe_null && terms.squares() > 0) {
    describe_null(terms, options.k, shares_neighbours(problem), result);
  }
  return result;
}

}  // namespace orbitmi
