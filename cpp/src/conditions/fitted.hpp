// Conditions and fits that were made before, found by the values of their columns.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "columns/sample.hpp"
#include "conditions/groups.hpp"

namespace orbitmi {

// Any number of threads may use one. Two that miss at once both do the work, with equal results.
class FitCache {
 public:
  template <class T, class Make>
  std::shared_ptr<const T> get(std::uint64_t key, const Make& make) {
    if (auto found = find(key)) return std::static_pointer_cast<const T>(found);
    auto made = std::make_shared<const T>(make());
    insert({key, made->bytes(), made});
    return made;
  }

 private:
  struct Entry {
    std::uint64_t key;
    std::size_t bytes;
    std::shared_ptr<const void> value;
  };

  std::shared_ptr<const void> find(std::uint64_t key);
  void insert(Entry entry);

  std::mutex mutex_;
  std::list<Entry> entries_;  // the last used first
  std::unordered_map<std::uint64_t, std::list<Entry>::iterator> places_;
  std::size_t bytes_ = 0;
};

// A sample's condition, and the fits of its x and y to that.
class Fitted {
 public:
  // The sample is canonical. Fits of long columns are remembered only if they are among `shared`.
  Fitted(const Sample& sample, const Timeline& timeline, const Columns& shared, FitCache& cache,
         const Context& context);

  std::shared_ptr<const Condition> condition;
  Fits x;
  Fits y;

 private:
  std::vector<std::shared_ptr<const Fit>> held_;
};

}  // namespace orbitmi
