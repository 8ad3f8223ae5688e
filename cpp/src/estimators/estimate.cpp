// Which estimator fits a sample, and what must be settled before a neighbour search.
#include "orbitmi/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "conditions/serial.hpp"
#include "estimators/contingency.hpp"
#include "estimators/copula.hpp"
#include "estimators/knn.hpp"

namespace orbitmi {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

Columns numbers_of(const Sample& sample) {
  Columns numbers;
  for (const Columns* columns : {&sample.x, &sample.y, &sample.given}) {
    std::copy_if(columns->begin(), columns->end(), std::back_inserter(numbers),
                 [](const Column* column) { return !column->is_label(); });
  }
  return numbers;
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
  // Exact terms stray less than searched ones of the same size; see describe_null.
  constexpr double kCellShare = 0.3;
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

Estimate from_neighbours(const Sample& sample, const Options& options, const Context& context) {
  const KnnProblem problem(sample, options, context);
  if (const auto rows = rows_with_company(problem.xyz)) {
    // A row alone in its stratum has no neighbour and is left out. The default also counts it as
    // no information, or a few chance pairs would speak for a column of names.
    Estimate rest;
    if (!rows->empty())
      rest = estimate(sample.take(*rows, context).canonical(context), options, context);
    const double share = options.transform == Transform::rank ? 1.0 * rest.rows / problem.rows : 1;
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
  result.value = terms.sum() / problem.rows;
  if (options.describe_null && terms.squares() > 0) {
    describe_null(terms, options.k, shares_neighbours(problem), result);
  }
  return result;
}

void check_lnc(const Sample& sample, const Options& options) {
  const std::size_t dims = sample.x.size() + sample.y.size();
  if (!sample.given.empty() || numbers_of(sample).size() < dims) {
    throw std::invalid_argument("LNC takes continuous columns and no condition");
  }
  if (dims > kMaxLncDims || static_cast<std::size_t>(options.k) <= dims) {
    throw std::invalid_argument("LNC's k must exceed its number of columns, within the limits");
  }
}

}  // namespace

bool mostly_distinct(const Column& column) {
  const double rows = column.rows();
  return column.level_count() > rows / 2 && column.largest_level() < rows / 4;
}

// Under independence the terms have mean 0. Nearby rows share neighbours, so the variance of their
// sum is a multiple of the sum of their squares. In simulation that multiple stays below 1.8, or
// below 2.6 where rows share a cell or a small class, and so the very same neighbours.
// bench/calibration.py checks the p-values that follow.
void describe_null(const Terms& terms, double k, bool shared, Estimate& result) {
  const double rows = result.rows;
  // Dependence inflates the squares, whose mean under independence is at most trigamma(k).
  const double trigamma = 1 / k + 1 / (2 * k * k) + 1 / (6 * k * k * k);
  const double variance =
      shared ? 2.6 * terms.squares() : 1.8 * std::min(terms.squares(), trigamma * rows);
  result.null_sd = std::sqrt(variance) / rows;
  const double carrying_rows = terms.squares() * terms.squares() / terms.fourths();
  result.null_skew = std::sqrt(k / carrying_rows);
  result.null_is_rough = carrying_rows < 20 * k;
}

KnnProblem::KnnProblem(const Sample& sample, const Options& options, const Context& context)
    : rows(sample.rows()),
      options(options),
      x(sample.x, rows, context),
      y(sample.y, rows, context),
      z(sample.given, rows, context),
      xz(x.labels.cross(z.labels, context)),
      yz(y.labels.cross(z.labels, context)),
      xyz(xz.cross(y.labels, context)) {}

Estimate estimate(const Sample& sample, const Options& options, const Context& context) {
  const Row rows = sample.rows();
  if (sample.x.empty() || sample.y.empty()) return {rows > 0 ? 0 : kNaN, rows};
  if (options.method == Method::copula) return copula(sample, options.describe_null, context);
  const bool tabulate = options.method == Method::plugin || options.method == Method::chi2;
  if (!tabulate && !numbers_of(sample).empty()) {
    if (options.method == Method::lnc) {
      check_lnc(sample, options);
      if (rows <= static_cast<Row>(options.k)) return {kNaN, rows};
    }
    return from_neighbours(sample, options, context);
  }
  const Contingency table(sample, context);
  if (!tabulate) return table.adjusted_information(options.describe_null);
  return {options.method == Method::chi2 ? table.chi2(false) / (2.0 * rows) : table.information(),
          rows};
}

void check(const Options& options) {
  if (options.k < 1 || options.k > kMaxK) throw std::invalid_argument("k is outside the limits");
}

Estimate mutual_info(const Variables& variables, const Options& options, const Context& context) {
  check(options);
  if (variables.y.empty()) throw std::invalid_argument("y has no columns");
  const Context team = context.team_for(rows_of({variables}) * (1 + variables.given.size()));
  const Sample complete(variables, team);
  const Sample sample = complete.canonical(team);
  const bool searches = options.method != Method::plugin && options.method != Method::chi2 &&
                        options.method != Method::copula && !sample.x.empty() &&
                        !sample.y.empty() && !numbers_of(sample).empty();
  if (searches && sample.rows() <= static_cast<Row>(options.k)) return {kNaN, sample.rows()};
  Estimate result = estimate(sample, options, team);
  if (searches) result.value -= sparse_label_bias(sample, options, team);
  result.series = is_series(complete, options.rows, team);
  return result;
}

std::vector<Estimate> mutual_info(const std::vector<Variables>& jobs, const Options& options,
                                  const Context& context) {
  std::vector<Estimate> estimates(jobs.size());
  context.for_each_job(jobs.size(), rows_of(jobs), [&](std::size_t i, const Context& inner) {
    estimates[i] = mutual_info(jobs[i], options, inner);
  });
  return estimates;
}

}  // namespace orbitmi
