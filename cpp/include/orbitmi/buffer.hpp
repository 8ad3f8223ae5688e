// An owning array whose elements start uninitialised.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace orbitmi {
namespace detail {

// Throws std::bad_alloc.
void* allocate(std::size_t bytes);

struct Release {
  std::size_t bytes = 0;
  void operator()(void* memory) const noexcept;
};

}  // namespace detail

// std::vector would write every element once before we do, which shows at a few ns a row.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size)
      : data_(static_cast<T*>(detail::allocate(size * sizeof(T))),
              detail::Release{size * sizeof(T)}) {
    static_assert(std::is_trivially_copyable_v<T>);
  }
  Buffer(std::size_t size, T value) : Buffer(size) { std::fill_n(data(), size, value); }

  std::size_t size() const { return data_ ? data_.get_deleter().bytes / sizeof(T) : 0; }
  bool empty() const { return size() == 0; }
  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }

 private:
  std::unique_ptr<T, detail::Release> data_;
};

}  // namespace orbitmi
