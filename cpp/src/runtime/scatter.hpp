// Writes in random order, as from an index's own order back to that of the rows.
#pragma once

#include <algorithm>
#include <cstdint>

#include "orbitmi/buffer.hpp"
#include "orbitmi/context.hpp"
#include "orbitmi/types.hpp"

namespace orbitmi {

// A buffer to be written all over. Its first few writes would otherwise fault in every page, with
// no chance to interrupt.
template <class T>
Buffer<T> scatter_target(std::size_t size, const Context& context) {
  constexpr std::size_t kPage = 4096 / sizeof(T);
  constexpr std::size_t kPart = 2048 * kPage;
  Buffer<T> buffer(size);
  if (size <= kPart) return buffer;
  context.parallel_for((size + kPart - 1) / kPart, [&](std::size_t part) {
    for (std::size_t i = part * kPart; i < std::min(size, (part + 1) * kPart); i += kPage)
      buffer[i] = T();
  });
  return buffer;
}

// For a pass that appends to more lists than the CPU can follow by itself.
inline void prefetch_next_line(const void* place) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not pass the end of its array
  __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(place) + 64), 1);
}

// How many places ahead a pass in random order asks for its cache lines.
inline constexpr std::size_t kLookAhead = 48;

// result[rows[i]] = value(i) for each i below `count`. A row may repeat only within a run of 16.
template <class T, class Value>
Buffer<T> scatter_each(std::size_t count, const Value& value, const Row* rows, std::size_t size,
                       const Context& context) {
  // Threads that write all over an array fight for its cache lines, unless it outgrows the caches.
  constexpr std::size_t kShrink = 64;
  Buffer<T> result = scatter_target<T>(size, context);
  context.sized_for(size / kShrink)
      .parallel_blocks(count, [=, out = result.data()](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) {
          if (i + kLookAhead < end) __builtin_prefetch(out + rows[i + kLookAhead], 1);
          out[rows[i]] = value(i);
        }
      });
  return result;
}

template <class T>
Buffer<T> scatter(const Buffer<T>& values, const Row* rows, std::size_t size,
                  const Context& context) {
  const auto value = [data = values.data()](std::size_t i) { return data[i]; };
  return scatter_each<T>(values.size(), value, rows, size, context);
}

// Each row's place in `rows`.
inline Buffer<Row> invert(const Row* rows, std::size_t size, const Context& context) {
  const auto place = [](std::size_t i) { return static_cast<Row>(i); };
  return scatter_each<Row>(size, place, rows, size, context);
}

}  // namespace orbitmi
