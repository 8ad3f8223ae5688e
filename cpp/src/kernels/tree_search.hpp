// Tree queries. A leaf's points search together, and a node is pruned when no lane can use it.
#pragma once

#include "kernels/kernels.hpp"
#include "kernels/lanes.hpp"
#include "kernels/nearest.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

// Trees are balanced, so this exceeds the depth of any that kMaxRows allows.
inline constexpr int kMaxDepth = 32;

// One vector's worth of a leaf's points. Dims is 0 where the dimension is known only at run time.
template <class T, int Dims>
class Queries {
  using V = Vector<T>;

 public:
  ORBITMI_INLINE Queries(const TreeView<T>& tree, const Node& leaf, int slot)
      : tree_(tree), own_(points(leaf) + slot) {}

  ORBITMI_INLINE int dims() const { return Dims > 0 ? Dims : tree_.dims; }
  ORBITMI_INLINE V along(int axis) const { return load(own_ + axis * kLeafSize); }

  ORBITMI_INLINE const T* points(const Node& leaf) const {
    return tree_.points + std::size_t{leaf.detail} * dims() * kLeafSize;
  }
  ORBITMI_INLINE const T* box(Row node) const {
    return tree_.boxes + std::size_t{node} * dims() * 2;
  }

  ORBITMI_INLINE V distance_to_box(Row node) const {
    const T* bounds = box(node);
    V distance{};
    for (int axis = 0; axis < dims(); ++axis) {
      const V q = along(axis);
      distance = max(distance, max(bounds[2 * axis] - q, q - bounds[2 * axis + 1]));
    }
    return distance;
  }

  // Calls use(slot, distance) for every slot of a leaf, the spare ones too.
  template <class Use>
  ORBITMI_INLINE void scan(const Node& leaf, const Use& use) const {
    constexpr int kTogether = 4;
    const T* candidates = points(leaf);
    for (int slot = 0; slot < kLeafSize; slot += kTogether) {
      V distance[kTogether];
      for (int i = 0; i < kTogether; ++i) distance[i] = abs(candidates[slot + i] - along(0));
      for (int axis = 1; axis < dims(); ++axis) {
        const V q = along(axis);
        const T* row = candidates + axis * kLeafSize + slot;
        for (int i = 0; i < kTogether; ++i) distance[i] = max(distance[i], abs(row[i] - q));
      }
#pragma GCC unroll 4
      for (int i = 0; i < kTogether; ++i) use(slot + i, distance[i]);
    }
  }

  // The same for just the slots that are within the radius of one of the `near` lanes. In many
  // dimensions few lanes are near any one leaf, so each looks at all its slots at once.
  template <class Use>
  ORBITMI_INLINE void scan_for(Mask<T> near, V radius, const Node& leaf, const Use& use) const {
    constexpr int kWidth = Lanes<T>::kWidth;
    constexpr int kParts = kLeafSize / kWidth;
    const T* candidates = points(leaf);
    unsigned within = 0;
    for (unsigned lanes = bits(near); lanes != 0; lanes &= lanes - 1) {
      const int lane = __builtin_ctz(lanes);
      V distance[kParts] = {};
      for (int at = 0; at < dims() * kLeafSize; at += kLeafSize) {
        for (int part = 0; part < kParts; ++part) {
          const V apart = abs(load(candidates + at + part * kWidth) - own_[at + lane]);
          distance[part] = max(distance[part], apart);
        }
      }
      for (int part = 0; part < kParts; ++part)
        within |= bits(distance[part] < radius[lane]) << (part * kWidth);
    }
    for (; within != 0; within &= within - 1) {
      const int slot = __builtin_ctz(within);
      V distance{};
      for (int axis = 0; axis < dims(); ++axis)
        distance = max(distance, abs(candidates[axis * kLeafSize + slot] - along(axis)));
      use(slot, distance);
    }
  }

  ORBITMI_INLINE bool prefers_left(Row node) const {
    const std::size_t axis = tree_.nodes[node].detail;
    return own_[axis * kLeafSize] <= box(node + 1)[2 * axis + 1];
  }

 private:
  const TreeView<T> tree_;
  const T* own_;
};

template <class Body>
ORBITMI_INLINE void with_dims(int dims, const Body& body) {
  switch (dims) {
    case 2:
      return body(Fixed<2>{});
    case 3:
      return body(Fixed<3>{});
    case 4:
      return body(Fixed<4>{});
    default:
      return body(Fixed<0>{});
  }
}

// The `distance` of points whose places lie in [least, greatest], but out of reach for the lanes
// that exclude them all.
template <class T>
ORBITMI_INLINE Vector<T> unless_excluded(const Ranges<T>& ranges, int slot, T least, T greatest,
                                         Vector<T> distance) {
  const Mask<T> excluded =
      (load(ranges.first + slot) <= least) & (load(ranges.last + slot) >= greatest);
  return excluded ? broadcast(Lanes<T>::kFar) : distance;
}

template <class T, int Dims, int Capacity, bool Excluding>
Vector<T> search(const TreeView<T>& tree, Row leaf, int slot, int k, const Ranges<T>* ranges,
                 Vector<T> limit) {
  using V = Vector<T>;
  const Queries<T, Dims> queries(tree, tree.nodes[leaf], slot);
  Nearest<T, Capacity> nearest(k, limit);
  if constexpr (Excluding) nearest.keep_only(load(ranges->wanted + slot));

  // The queries' own leaf comes off the stack first, then the sibling of each ancestor in turn.
  Row stack[2 * kMaxDepth];
  int top = 2 * kMaxDepth;
  Row* next = stack + top;
  *--next = leaf;
  for (Row node = leaf, parent = 0; (parent = tree.nodes[node].parent) != kNoRow; node = parent) {
    *--next = node == parent + 1 ? tree.nodes[parent].right : parent + 1;
  }
  top = static_cast<int>(stack + top - next);
  for (int i = 0; i < top; ++i) stack[i] = next[i];

  // Most candidates improve no lane, so the others wait here until there are four.
  V waiting[kLeafSize + 4];
  int count = 0;
  while (top > 0) {
    const Row index = stack[--top];
    const V worst = nearest.worst();
    V to_box = queries.distance_to_box(index);
    if constexpr (Excluding) {
      const T* span = ranges->spans + 2 * std::size_t{index};
      to_box = unless_excluded(*ranges, slot, span[0], span[1], to_box);
    }
    if (!any(to_box < worst)) continue;
    const Node& node = tree.nodes[index];
    if (node.right != 0) {
      const bool left = queries.prefers_left(index);
      stack[top++] = left ? node.right : index + 1;
      stack[top++] = left ? index + 1 : node.right;
      continue;
    }
    const int size = static_cast<int>(node.size);
    const auto offer = [&](int candidate, V distance) __attribute__((always_inline)) {
      if constexpr (Excluding) {
        const T place = ranges->places[std::size_t{node.detail} * kLeafSize + candidate];
        distance = unless_excluded(*ranges, slot, place, place, distance);
      }
      waiting[count] = distance;
      count += static_cast<int>(any(distance < worst)) & static_cast<int>(candidate < size);
    };
    if (queries.dims() > 4 &&
        2 * __builtin_popcount(bits(to_box < worst)) <= Lanes<T>::kWidth + 2) {
      queries.scan_for(to_box < worst, worst, node, offer);
    } else {
      queries.scan(node, offer);
    }
    for (; count >= 4; count -= 4) {
      const V* four = waiting + count - 4;
      nearest.absorb(four[0], four[1], four[2], four[3]);
    }
  }
  for (int i = count; i < 4; ++i) waiting[i] = broadcast(Lanes<T>::kFar);
  nearest.absorb(waiting[0], waiting[1], waiting[2], waiting[3]);
  return nearest.result();
}

template <class T>
void kth_distance(const TreeView<T>& tree, Row leaf, int k, const Ranges<T>* ranges, T* distance) {
  for (int slot = 0; slot < kLeafSize; slot += Lanes<T>::kWidth) {
    const Vector<T> given = load(distance + slot);
    if (!any(given >= 0)) continue;
    const Vector<T> limit = given >= 0 ? broadcast(Lanes<T>::kFar) : broadcast<T>(-1);
    with_capacity(k, [&](auto capacity) {
      constexpr int kCapacity = decltype(capacity)::kValue;
      if (ranges != nullptr) {
        return store(distance + slot,
                     search<T, 0, kCapacity, true>(tree, leaf, slot, k, ranges, limit));
      }
      with_dims(tree.dims, [&](auto dims) {
        store(distance + slot, search<T, decltype(dims)::kValue, kCapacity, false>(
                                   tree, leaf, slot, k, nullptr, limit));
      });
    });
  }
}

// The open interval of a radius around each lane's coordinate.
template <class T>
struct Window;

// Rounding makes centre + radius differ from the distance that the search computed, so doubles
// must repeat the search's own expression.
template <>
struct Window<double> {
  Reals centre;
  Reals radius;

  ORBITMI_INLINE void set(Reals q, Reals r) {
    centre = q;
    radius = r;
  }
  ORBITMI_INLINE Longs contains(double value) const { return abs(value - centre) < radius; }
  ORBITMI_INLINE Longs meets(double low, double high) const {
    return max(low - centre, centre - high) < radius;
  }
};

// Integers are exact, so one wrapping subtraction and one comparison test both ends.
template <>
struct Window<std::int32_t> {
  Unsigned shift;
  Ints width;
  Ints below;
  Ints above;

  ORBITMI_INLINE void set(Ints q, Ints r) {
    constexpr std::uint32_t kSign = 0x80000000U;
    const Ints zero{};
    below = q - min(max(r, zero), q + kScoreLimit);
    above = q + min(max(r, zero), kScoreLimit - q);
    shift = (Unsigned)below + 1U + kSign;
    width = (Ints)((((Unsigned)above - (Unsigned)below - 1U) & (Unsigned)(r > 0)) + kSign);
  }
  ORBITMI_INLINE Ints contains(std::int32_t value) const {
    return (Ints)(static_cast<std::uint32_t>(value) - shift) < width;
  }
  ORBITMI_INLINE Ints meets(std::int32_t low, std::int32_t high) const {
    return (low < above) & (high > below);
  }
};

template <class T, int Dims>
Mask<T> count(const TreeView<T>& tree, Row leaf, Row root, int slot, Vector<T> first,
              Vector<T> rest, int split) {
  using M = Mask<T>;
  const Queries<T, Dims> queries(tree, tree.nodes[leaf], slot);
  const int dims = queries.dims();
  Window<T> window[Dims > 0 ? Dims : kMaxDims];
  for (int axis = 0; axis < dims; ++axis) {
    window[axis].set(queries.along(axis), axis < split ? first : rest);
  }

  M total{};
  Row stack[kMaxDepth];
  M open_at[kMaxDepth];  // the lanes that have not yet counted this node whole
  stack[0] = root;
  open_at[0] = (first > 0) & (rest > 0);
  for (int top = 1; top > 0;) {
    const Row index = stack[--top];
    const Node& node = tree.nodes[index];
    const T* box = queries.box(index);
    M open = open_at[top];
    M whole = open;
    for (int axis = 0; axis < dims; ++axis) {
      open &= window[axis].meets(box[2 * axis], box[2 * axis + 1]);
      whole &= window[axis].contains(box[2 * axis]) & window[axis].contains(box[2 * axis + 1]);
    }
    total += whole & static_cast<std::int32_t>(node.size);
    open &= ~whole;
    if (!any(open)) continue;
    if (node.right != 0) {
      stack[top] = node.right;
      open_at[top++] = open;
      stack[top] = index + 1;
      open_at[top++] = open;
      continue;
    }
    const T* points = queries.points(node);
    M inside{};
    for (Row candidate = 0; candidate < node.size; ++candidate) {
      M hit = window[0].contains(points[candidate]);
      for (int axis = 1; axis < dims; ++axis) {
        hit &= window[axis].contains(points[axis * kLeafSize + candidate]);
      }
      inside -= hit;
    }
    total += inside & open;
  }
  return total;
}

template <class T>
void count_within(const TreeView<T>& tree, Row leaf, Row root, const T* first, const T* rest,
                  int split, Row* counts) {
  for (int slot = 0; slot < kLeafSize; slot += Lanes<T>::kWidth) {
    with_dims(tree.dims, [&](auto dims) {
      const Mask<T> total = count<T, decltype(dims)::kValue>(
          tree, leaf, root, slot, load(first + slot), load(rest + slot), split);
      for (int lane = 0; lane < Lanes<T>::kWidth; ++lane) {
        counts[slot + lane] = static_cast<Row>(total[lane]);
      }
    });
  }
}

// Keeps the k least of the entries offered.
ORBITMI_INLINE void keep_least(Row* list, int& count, int k, Row entry) {
  if (count < k) {
    list[count++] = entry;
    return;
  }
  Row* greatest = list;
  for (Row* other = list + 1; other < list + k; ++other) {
    if (*other > *greatest) greatest = other;
  }
  if (entry < *greatest) *greatest = entry;
}

template <class T, int Dims>
void collect(const TreeView<T>& tree, Row leaf, Row root, int slot, int k, const Ranges<T>* ranges,
             const T* distance, Row* neighbours) {
  using V = Vector<T>;
  // Set on a row at exactly the k-th distance, so that it yields to every closer one.
  constexpr Row kOnEdge = 0x80000000U;
  const Queries<T, Dims> queries(tree, tree.nodes[leaf], slot);
  const Row* own = tree.rows + std::size_t{tree.nodes[leaf].detail} * kLeafSize + slot;
  const V radius = load(distance) > 0 ? load(distance) : broadcast<T>(-1);
  int found[Lanes<T>::kWidth] = {};

  Row stack[kMaxDepth];
  stack[0] = root;
  for (int top = 1; top > 0;) {
    const Row index = stack[--top];
    if (!any(queries.distance_to_box(index) <= radius)) continue;
    const Node& node = tree.nodes[index];
    if (node.right != 0) {
      stack[top++] = node.right;
      stack[top++] = index + 1;
      continue;
    }
    const Row* rows = tree.rows + std::size_t{node.detail} * kLeafSize;
    queries.scan(node, [&](int candidate, V to_candidate) {
      if (candidate >= static_cast<int>(node.size)) return;
      if (ranges != nullptr) {
        const T place = ranges->places[std::size_t{node.detail} * kLeafSize + candidate];
        to_candidate = unless_excluded(*ranges, slot, place, place, to_candidate);
      }
      const unsigned on_edge = bits(to_candidate == radius);
      for (unsigned hits = bits(to_candidate <= radius); hits != 0; hits &= hits - 1) {
        const int lane = __builtin_ctz(hits);
        if (rows[candidate] == own[lane]) continue;
        keep_least(neighbours + lane * k, found[lane], k,
                   rows[candidate] | ((on_edge >> lane) & 1U) * kOnEdge);
      }
    });
  }
  for (int lane = 0; lane < Lanes<T>::kWidth; ++lane) {
    for (int i = 0; i < found[lane]; ++i) neighbours[lane * k + i] &= ~kOnEdge;
  }
}

template <class T>
void neighbours(const TreeView<T>& tree, Row leaf, Row root, int k, const Ranges<T>* ranges,
                const T* distance, Row* found) {
  for (int slot = 0; slot < kLeafSize; slot += Lanes<T>::kWidth) {
    with_dims(tree.dims, [&](auto dims) {
      collect<T, decltype(dims)::kValue>(tree, leaf, root, slot, k, ranges, distance + slot,
                                         found + slot * k);
    });
  }
}

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
