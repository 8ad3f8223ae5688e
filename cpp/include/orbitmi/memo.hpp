// A yes or no about an immutable object, worked out on first use.
#pragma once

#include <atomic>
#include <cstdint>

namespace orbitmi {

// Threads may race to work it out, since all find the same.
class Memo {
 public:
  Memo() = default;
  Memo(const Memo& other) noexcept : state_(other.state_.load()) {}
  Memo& operator=(const Memo& other) noexcept {
    if (this != &other) state_ = other.state_.load();
    return *this;
  }

  // Whether it has been worked out, with this answer.
  bool is(bool answer) const { return state_ == (answer ? State::yes : State::no); }

  template <class Find>
  bool get(const Find& find) const {
    if (state_ == State::unknown) state_ = find() ? State::yes : State::no;
    return is(true);
  }

 private:
  enum class State : std::uint8_t { unknown, no, yes };

  mutable std::atomic<State> state_{State::unknown};
};

}  // namespace orbitmi
