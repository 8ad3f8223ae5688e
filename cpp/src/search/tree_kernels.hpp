// The kernels for a type of coordinate.
#pragma once

#include <type_traits>

#include "kernels/kernels.hpp"

namespace orbitmi {

template <class T>
const kernels::TreeKernels<T>& tree_kernels() {
  if constexpr (std::is_same_v<T, double>) {
    return kernels::active().reals;
  } else {
    return kernels::active().ranks;
  }
}

}  // namespace orbitmi
