// Argsort of doubles.
#pragma once

#include "orbitmi/buffer.hpp"
#include "orbitmi/context.hpp"
#include "orbitmi/types.hpp"

namespace orbitmi {

// Set on an entry of a sorted order whose value equals that of the entry before it.
inline constexpr Row kTiedBit = 0x80000000U;

// Rows by ascending value, equal values in row order, with kTiedBit. NaNs come last, as equals.
// `complete` promises that there are none.
Buffer<Row> sort_rows(const Buffer<double>& values, bool complete, const Context& context);

// The same for codes below `count`, by counting.
Buffer<Row> sort_codes(const Buffer<Row>& codes, std::size_t count, const Context& context);

}  // namespace orbitmi
