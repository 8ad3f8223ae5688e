// From an index's own order back to the order of the rows.
#pragma once

#include "orbitmi/buffer.hpp"
#include "orbitmi/context.hpp"
#include "orbitmi/types.hpp"

namespace orbitmi {

// A buffer to be written all over. Its first few writes would otherwise fault in every page, with
// no chance to interrupt.
template <class T>
Buffer<T> scatter_target(std::size_t size, const Context& context) {
  constexpr std::size_t kPage = 4096 / sizeof(T);
  Buffer<T> buffer(size);
  context.serial_blocks(size, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; i += kPage) buffer[i] = T();
  });
  return buffer;
}

// result[rows[i]] = values[i]. A row may repeat only within a run of 16 places.
template <class T>
Buffer<T> scatter(const Buffer<T>& values, const Row* rows, std::size_t size,
                  const Context& context) {
  // Threads that write all over an array fight for its cache lines, unless it outgrows the caches.
  constexpr std::size_t kShrink = 512;
  Buffer<T> result = scatter_target<T>(size, context);
  context.sized_for(size / kShrink)
      .parallel_blocks(values.size(), [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) result[rows[i]] = values[i];
      });
  return result;
}

}  // namespace orbitmi
