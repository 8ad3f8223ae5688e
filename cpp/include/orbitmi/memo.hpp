// Something that follows from an immutable object, worked out on first use.
#pragma once

#include <atomic>
#include <memory>

namespace orbitmi {

// Threads may race to work it out, since all find the same.
template <class T>
class Memo {
 public:
  Memo() = default;
  Memo(Memo&& other) noexcept : value_(other.value_.exchange(nullptr)) {}
  Memo& operator=(Memo&& other) noexcept {
    delete value_.exchange(other.value_.exchange(nullptr));
    return *this;
  }
  ~Memo() { delete value_.load(); }

  // Null until it has been worked out.
  const T* known() const { return value_; }

  template <class Find>
  const T& get(const Find& find) const {
    if (const T* value = known()) return *value;
    auto found = std::make_unique<const T>(find());
    const T* first = nullptr;
    return value_.compare_exchange_strong(first, found.get()) ? *found.release() : *first;
  }

 private:
  mutable std::atomic<const T*> value_{nullptr};
};

}  // namespace orbitmi
