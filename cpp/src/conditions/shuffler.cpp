#include "conditions/shuffler.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "conditions/closeness.hpp"

namespace orbitmi {

Shuffler::Shuffler(const Sample& sample, const Shuffle& shuffle, bool exact, const Context& context)
    : shuffle_(shuffle) {
  if (shuffle.block_size < 1 || shuffle.neighbours < 2 || shuffle.neighbours > kMaxK) {
    throw std::invalid_argument("the block size or number of neighbours is outside the limits");
  }
  const Block given(sample.given, sample.rows(), context);
  const bool blocks = shuffle.block_size > 1;
  strata_ = blocks && !exact ? close_strata(sample, context)
                             : cross_levels(given.numbers, given.labels, context);
  starts_ = strata_.starts();
  arranged_ = strata_.arrange(blocks ? sample.x[0]->order() : nullptr, context);
  if (!blocks && !exact && !given.numbers.empty()) find_neighbours(sample, given, context);
}

void Shuffler::find_neighbours(const Sample& sample, const Block& given, const Context& context) {
  const Row rows = strata_.rows();
  const std::size_t width = shuffle_.neighbours;
  Buffer<std::uint8_t> wanted(rows);
  neighbours_ = Buffer<Row>(rows * width);
  for (Row row = 0; row < rows; ++row) {
    wanted[row] = strata_.size_at(row) < width ? 1 : 0;
    if (wanted[row] != 0) local_.push_back(row);
    std::fill_n(&neighbours_[row * width], width, row);
  }
  const Tree<double> tree = condition_tree(sample, given, context);
  const int k = shuffle_.neighbours - 1;
  const Buffer<double> distance = tree.kth_distance(k, wanted.data(), context);
  tree.visit_neighbours(
      k, distance.data(),
      [&](Row row, const Row* found, int count) {
        std::copy_n(found, count, &neighbours_[row * width]);
      },
      context);
}

Buffer<Row> Shuffler::draw(std::size_t number, const Context& context) const {
  Random random(mix(shuffle_.seed, number));
  if (shuffle_.block_size > 1) return move_blocks(random, context);
  const Row rows = strata_.rows();
  Buffer<Row> source(rows);
  if (local_.size() < rows) {
    Buffer<Row> shuffled(rows);
    std::copy_n(arranged_.data(), rows, shuffled.data());
    for (Row stratum = 0; stratum < strata_.groups(); ++stratum) {
      random.shuffle(&shuffled[starts_[stratum]], strata_.size(stratum), context);
    }
    if (strata_.groups() == 1) return shuffled;
    context.serial_blocks(rows, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) source[arranged_[i]] = shuffled[i];
    });
  }
  if (!local_.empty()) swap_with_neighbours(random, source, context);
  return source;
}

// Rows choose in random order, each taking at random one of its neighbours that no row has taken,
// or any of them if all are (Runge 2018).
void Shuffler::swap_with_neighbours(Random& random, Buffer<Row>& source,
                                    const Context& context) const {
  const Row width = shuffle_.neighbours;
  std::vector<Row> turn = local_;
  random.shuffle(turn.data(), static_cast<Row>(turn.size()), context);
  Buffer<std::uint8_t> taken(strata_.rows(), 0);
  context.serial_blocks(turn.size(), [&](std::size_t begin, std::size_t end) {
    std::array<Row, kMaxK + 1> untaken;  // NOLINT(*-member-init)
    for (std::size_t i = begin; i < end; ++i) {
      const Row* near = &neighbours_[std::size_t{turn[i]} * width];
      Row count = 0;
      for (Row j = 0; j < width; ++j) {
        untaken[count] = near[j];
        count += 1 - taken[near[j]];
      }
      const Row choice = count > 0 ? untaken[random.below(count)] : near[random.below(width)];
      source[turn[i]] = choice;
      taken[choice] = 1;
    }
  });
}

Buffer<Row> Shuffler::move_blocks(Random& random, const Context& context) const {
  const Row rows = strata_.rows();
  const Row size = std::min(shuffle_.block_size, rows);
  std::vector<Row> blocks((rows + size - 1) / size);
  std::iota(blocks.begin(), blocks.end(), Row{0});
  random.shuffle(blocks.data(), static_cast<Row>(blocks.size()), context);
  Buffer<Row> source(rows);
  Row* next = source.data();
  for (const Row block : blocks) {
    for (Row row = block * size; row < std::min(rows, (block + 1) * size); ++row) *next++ = row;
  }
  if (strata_.groups() == 1) return source;

  // Under a condition, what moves in blocks is x's quantile within its stratum. Each stratum then
  // deals out its own values of x in the order of the quantiles that arrived.
  Buffer<double> quantile(rows);
  for (Row i = 0; i < rows; ++i) {
    const Row stratum = strata_.group_of(arranged_[i]);
    quantile[arranged_[i]] = (i - starts_[stratum] + random.uniform()) / strata_.size(stratum);
  }
  Buffer<double> arrived(rows);
  for (Row row = 0; row < rows; ++row) arrived[row] = quantile[source[row]];
  const Column by_arrival(arrived.data(), rows, 1, Kind::nominal, 0, context);
  const Buffer<Row> receivers = strata_.arrange(by_arrival.order(), context);
  for (Row i = 0; i < rows; ++i) source[receivers[i]] = arranged_[i];
  return source;
}

}  // namespace orbitmi
