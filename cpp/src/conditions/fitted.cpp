#include "conditions/fitted.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/random.hpp"

namespace orbitmi {
namespace {

std::uint64_t fingerprint(const Column& column) {
  return column.memos().fingerprint.get([&] {
    std::uint64_t sum = 0;
    for (Row row = 0; row < column.rows(); ++row) {
      sum += mix(std::bit_cast<std::uint64_t>(column.values()[row]) + row * kGoldenRatio);
    }
    return mix(mix(sum, column.key()), static_cast<std::uint64_t>(column.kind()));
  });
}

}  // namespace

std::shared_ptr<const void> FitCache::find(std::uint64_t key) {
  const std::scoped_lock lock(mutex_);
  const auto place = places_.find(key);
  if (place == places_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, place->second);
  return entries_.front().value;
}

void FitCache::insert(Entry entry) {
  constexpr std::size_t kMostBytes = std::size_t{64} << 20;
  constexpr std::size_t kLeastEntries = 4;  // a condition and a target, for two orders of the rows
  constexpr std::size_t kOverhead = 1024;
  const std::scoped_lock lock(mutex_);
  if (places_.contains(entry.key)) return;
  bytes_ += entry.bytes + kOverhead;
  entries_.push_front(std::move(entry));
  places_[entries_.front().key] = entries_.begin();
  while (bytes_ > kMostBytes && entries_.size() > kLeastEntries) {
    bytes_ -= entries_.back().bytes + kOverhead;
    places_.erase(entries_.back().key);
    entries_.pop_back();
  }
}

Fitted::Fitted(const Sample& sample, const Timeline& timeline, const Columns& shared,
               FitCache& cache, const Context& context) {
  std::uint64_t key = sample.rows();
  for (const Row start : timeline.starts()) key = mix(key, start);
  for (const Column* column : sample.given) key = mix(key, fingerprint(*column));
  condition = cache.get<Condition>(
      key, [&] { return Condition(sample.given, sample.rows(), timeline, context); });

  Columns columns = sample.x;
  columns.insert(columns.end(), sample.y.begin(), sample.y.end());
  held_.resize(columns.size());
  const Context team = context.team_for(std::size_t{sample.rows()} * columns.size());
  team.parallel_for(columns.size(), [&](std::size_t i) {
    const Column& column = *columns[i];
    const bool keep = column.rows() <= Context::kBlock ||
                      std::ranges::find(shared, column.key(), &Column::key) != shared.end();
    const auto fit = [&] { return Fit(column, *condition, team); };
    held_[i] = keep ? cache.get<Fit>(mix(~key, fingerprint(column)), fit)
                    : std::make_shared<const Fit>(fit());
  });
  for (std::size_t i = 0; i < held_.size(); ++i) {
    (i < sample.x.size() ? x : y).push_back(held_[i].get());
  }
}

}  // namespace orbitmi
