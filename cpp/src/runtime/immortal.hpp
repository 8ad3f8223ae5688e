// Statics that are never destroyed, since a call may still be running when its program exits.
#pragma once

#include <utility>

namespace orbitmi {

template <class T>
const T& immortal(T value) {
  return *new T(std::move(value));
}

}  // namespace orbitmi
