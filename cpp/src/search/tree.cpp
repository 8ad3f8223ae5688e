#include "orbitmi/tree.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <stdexcept>
#include <utility>

#include "kernels/kernels.hpp"
#include "runtime/scatter.hpp"
#include "search/tree_kernels.hpp"

namespace orbitmi {
namespace {

using kernels::kLeafSize;
using kernels::Node;

Row leaves_for(Row size) { return (size + kLeafSize - 1) / kLeafSize; }

// A leaf's share of an array indexed by row. Spare slots get -1, which the kernels skip.
template <class T>
std::array<T, kLeafSize> gather(const T* by_row, const Row* rows, Row size) {
  std::array<T, kLeafSize> slots;  // NOLINT(*-member-init)
  slots.fill(-1);
  for (Row slot = 0; slot < size; ++slot) slots[slot] = by_row[rows[slot]];
  return slots;
}

}  // namespace

// Keeps each axis's rows sorted within every node, so medians and tight boxes are look-ups and
// the cost is the same for any data, however tied or ordered.
template <class T>
class Tree<T>::Builder {
 public:
  Builder(Tree& tree, const std::vector<Axis<T>>& axes, const Partition& strata,
          const Context& context)
      : tree_(tree),
        axes_(axes),
        context_(context),
        least_shared_(std::max<Row>(tree.rows_ / (32 * context.threads()), 1024)),
        sorted_(axes.size()),
        rank_(axes.size()),
        scratch_(tree.rows_) {
    context.sized_for(tree.rows_ / 4).parallel_for(axes.size(), [&](std::size_t axis) {
      sorted_[axis] = strata.arrange(axes[axis].order, context);
      rank_[axis] = invert(sorted_[axis].data(), tree.rows_, context);
    });
  }

  void build(const Partition& strata) {
    std::vector<Span> spans;
    Span next{0, 0, 0, 0, kNoRow, 0};
    for (Row stratum = 0; stratum < strata.groups(); ++stratum) {
      next.size = strata.size(stratum);
      next.root = next.node;
      spans.push_back(next);
      next.begin += next.size;
      next.leaf += leaves_for(next.size);
      next.node += 2 * leaves_for(next.size) - 1;
    }
    const std::size_t dims = axes_.size();
    tree_.nodes_ = Buffer<Node>(next.node);
    tree_.boxes_ = Buffer<T>(next.node * dims * 2);
    tree_.points_ = Buffer<T>(next.leaf * dims * kLeafSize);
    tree_.slot_rows_ = Buffer<Row>(std::size_t{next.leaf} * kLeafSize);
    tree_.leaves_ = Buffer<Leaf>(next.leaf);

    context_.parallel_for(spans.size(), [&](std::size_t i) { descend(spans[i]); });
  }

 private:
  struct Span {
    Row begin;
    Row size;
    Row node;
    Row leaf;
    Row parent;
    Row root;
  };

  void descend(const Span& span) {
    std::array<Span, 2> children{};
    if (!place(span, children.data())) return;
    if (span.size > least_shared_) {
      return context_.parallel_for(2, [&](std::size_t side) { descend(children[side]); });
    }
    descend(children[0]);
    descend(children[1]);
  }

  // Writes one node. Returns whether it has children.
  bool place(const Span& span, Span* children) {
    const std::size_t dims = axes_.size();
    T* box = tree_.boxes_.data() + span.node * dims * 2;
    std::size_t widest = 0;
    for (std::size_t axis = 0; axis < dims; ++axis) {
      box[2 * axis] = axes_[axis].value[sorted_[axis][span.begin]];
      box[2 * axis + 1] = axes_[axis].value[sorted_[axis][span.begin + span.size - 1]];
      if (box[2 * axis + 1] - box[2 * axis] > box[2 * widest + 1] - box[2 * widest]) widest = axis;
    }
    if (span.size <= kLeafSize) {
      tree_.nodes_[span.node] = {span.size, 0, span.parent, span.leaf};
      fill_leaf(span, sorted_[widest].data() + span.begin);
      return false;
    }

    // Only the last leaf of a stratum has spare slots.
    const Row left_leaves = (leaves_for(span.size) + 1) / 2;
    const Row left = left_leaves * kLeafSize;
    const Row right_node = span.node + 2 * left_leaves;
    tree_.nodes_[span.node] = {span.size, right_node, span.parent, static_cast<Row>(widest)};
    const Row* rank = rank_[widest].data();
    const Row pivot = rank[sorted_[widest][span.begin + left]];
    const auto divide_axis = [&](std::size_t axis, Row* aside) {
      if (axis != widest) divide(&sorted_[axis][span.begin], span.size, aside, rank, pivot);
    };
    if (std::size_t{span.size} * context_.threads() > tree_.rows_ * std::size_t{3} / 2) {
      // This level has too few nodes for the threads.
      context_.parallel_for(dims, [&](std::size_t axis) {
        divide_axis(axis, Buffer<Row>(span.size - left + 1).data());
      });
    } else {
      for (std::size_t axis = 0; axis < dims; ++axis) divide_axis(axis, &scratch_[span.begin]);
    }
    children[0] = {span.begin, left, span.node + 1, span.leaf, span.node, span.root};
    children[1] = {span.begin + left,       span.size - left, right_node,
                   span.leaf + left_leaves, span.node,        span.root};
    return true;
  }

  // A stable partition with no branch: each row is written to both sides, and one side advances.
  void divide(Row* rows, Row size, Row* aside, const Row* rank, Row pivot) {
    if (size > Context::kBlock / 4) context_.check();
    std::size_t moved = 0;
    context_.serial_blocks(size, [=, &moved](std::size_t begin, std::size_t end) {
      // Looked up first, or each cache miss would hold up the places of all later writes.
      std::array<std::uint8_t, Context::kBlock> goes_right;  // NOLINT(*-member-init)
      for (std::size_t i = begin; i < end; ++i) goes_right[i - begin] = rank[rows[i]] >= pivot;
      std::size_t right = moved;
      for (std::size_t i = begin; i < end; ++i) {
        const Row row = rows[i];
        rows[i - right] = row;
        aside[right] = row;
        right += goes_right[i - begin];
      }
      moved = right;
    });
    std::copy_n(aside, moved, rows + size - moved);
  }

  void fill_leaf(const Span& span, const Row* rows) {
    tree_.leaves_[span.leaf] = {span.node, span.root};
    Row* slot_rows = tree_.slot_rows_.data() + std::size_t{span.leaf} * kLeafSize;
    for (Row slot = 0; slot < kLeafSize; ++slot)
      slot_rows[slot] = rows[std::min(slot, span.size - 1)];
    T* points = tree_.points_.data() + span.leaf * axes_.size() * kLeafSize;
    for (const Axis<T>& axis : axes_) {
      for (Row slot = 0; slot < kLeafSize; ++slot) *points++ = axis.value[slot_rows[slot]];
    }
  }

  Tree& tree_;
  const std::vector<Axis<T>>& axes_;
  const Context& context_;
  Row least_shared_;  // a smaller node stays with one thread
  std::vector<Buffer<Row>> sorted_;
  // Each row's first place in sorted_. Only read, since threads that wrote marks by row would
  // fight over every cache line.
  std::vector<Buffer<Row>> rank_;
  Buffer<Row> scratch_;
};

// An exclusion in the tree's own order.
template <class T>
class Tree<T>::Places {
 public:
  Places(const Tree& tree, const Excluded& excluded, const Context& context)
      : excluded_(excluded), places_(tree.slot_rows_.size()), spans_(2 * tree.nodes_.size()) {
    context.parallel_blocks(places_.size(), [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        places_[i] = static_cast<T>(excluded.place[tree.slot_rows_[i]]);
      }
    });
    // Children follow their parent, so going backwards meets them first.
    context.serial_blocks(tree.nodes_.size(), [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        const std::size_t index = tree.nodes_.size() - 1 - i;
        const Node& node = tree.nodes_[index];
        T* span = &spans_[2 * index];
        if (node.right == 0) {
          const std::span own(&places_[std::size_t{node.detail} * kLeafSize], kLeafSize);
          span[0] = std::ranges::min(own);
          span[1] = std::ranges::max(own);
        } else {
          span[0] = std::min(span[2], spans_[2 * std::size_t{node.right}]);
          span[1] = std::max(span[3], spans_[2 * std::size_t{node.right} + 1]);
        }
      }
    });
  }

  kernels::Ranges<T> of_leaf(const Row* rows, int k) const {
    kernels::Ranges<T> ranges{places_.data(), spans_.data(), {}, {}, {}};
    for (Row slot = 0; slot < kLeafSize; ++slot) {
      const Row place = excluded_.place[rows[slot]];
      ranges.first[slot] = static_cast<T>(excluded_.first[place]);
      ranges.last[slot] = static_cast<T>(excluded_.last[place]);
      ranges.wanted[slot] = static_cast<T>(std::min<Row>(k, excluded_.eligible[rows[slot]]));
    }
    return ranges;
  }

 private:
  Excluded excluded_;
  Buffer<T> places_;
  Buffer<T> spans_;
};

template <class T>
Tree<T>::Tree(const std::vector<Axis<T>>& axes, const Partition& strata, const Context& context)
    : dims_(static_cast<int>(axes.size())), rows_(strata.rows()) {
  if (axes.empty() || axes.size() > kMaxDims || rows_ == 0 || rows_ > kMaxRows) {
    throw std::invalid_argument("a tree's rows or axes are outside the limits");
  }
  Builder(*this, axes, strata, context.team_for(rows_)).build(strata);
}

template <class T>
kernels::TreeView<T> Tree<T>::view() const {
  return {dims_, nodes_.data(), boxes_.data(), points_.data(), slot_rows_.data()};
}

// Calls body(leaf, its rows, their number).
template <class T>
template <class Body>
void Tree<T>::for_each_leaf(const Context& context, const Body& body) const {
  constexpr std::size_t kLeavesPerTask = 32;
  const std::size_t tasks = (leaves_.size() + kLeavesPerTask - 1) / kLeavesPerTask;
  context.sized_for(std::size_t{rows_} * dims_).parallel_for(tasks, [&](std::size_t task) {
    const std::size_t end = std::min(leaves_.size(), (task + 1) * kLeavesPerTask);
    for (std::size_t i = task * kLeavesPerTask; i < end; ++i) {
      if (dims_ > 4) context.check();  // one leaf's search may cover the whole tree
      body(leaves_[i], slot_rows_.data() + i * kLeafSize, nodes_[leaves_[i].node].size);
    }
  });
}

// Calls body(leaf, its rows, their number, its slots of the result).
template <class T>
template <class Result, class Body>
Buffer<Result> Tree<T>::map_leaves(const Context& context, const Body& body) const {
  Buffer<Result> by_slot(slot_rows_.size());
  for_each_leaf(context, [&](const Leaf& leaf, const Row* rows, Row size) {
    Result* slots = by_slot.data() + (rows - slot_rows_.data());
    body(leaf, rows, size, slots);
    std::fill(slots + size, slots + kLeafSize, slots[size - 1]);  // spare slots repeat that row
  });
  return scatter(by_slot, slot_rows_.data(), rows_, context);
}

template <class T>
Buffer<T> Tree<T>::kth_distance(int k, const std::uint8_t* wanted, const Context& context,
                                const Excluded& excluded) const {
  if (k < 1 || k > kMaxK) throw std::invalid_argument("k is outside the limits");
  const auto kernel = tree_kernels<T>().kth_distance;
  std::optional<Places> places;
  if (excluded.place != nullptr) places.emplace(*this, excluded, context);
  return map_leaves<T>(context, [&](const Leaf& leaf, const Row* rows, Row size, T* slots) {
    for (Row slot = 0; slot < kLeafSize; ++slot) {
      slots[slot] = slot < size && (wanted == nullptr || wanted[rows[slot]] != 0) ? 0 : -1;
    }
    const int count = std::min<int>(k, nodes_[leaf.root].size - 1);
    if (!places) return kernel(view(), leaf.node, count, nullptr, slots);
    const kernels::Ranges<T> ranges = places->of_leaf(rows, k);
    for (Row slot = 0; slot < size; ++slot) {
      if (ranges.wanted[slot] == 0) slots[slot] = -1;
    }
    kernel(view(), leaf.node, count, &ranges, slots);
  });
}

template <class T>
Buffer<Row> Tree<T>::count_within(const Radii<T>& radii, const Context& context) const {
  const auto kernel = tree_kernels<T>().count_within;
  return map_leaves<Row>(context, [&](const Leaf& leaf, const Row* rows, Row size, Row* slots) {
    const auto first = gather(radii.first, rows, size);
    const auto rest = radii.rest == radii.first ? first : gather(radii.rest, rows, size);
    kernel(view(), leaf.node, leaf.root, first.data(), rest.data(), radii.split, slots);
  });
}

template <class T>
void Tree<T>::visit_neighbours(int k, const T* distance, const Visitor& visit,
                               const Context& context, const Excluded& excluded) const {
  if (k < 1 || k > kMaxK) throw std::invalid_argument("k is outside the limits");
  const auto kernel = tree_kernels<T>().neighbours;
  std::optional<Places> places;
  if (excluded.place != nullptr) places.emplace(*this, excluded, context);
  for_each_leaf(context, [&](const Leaf& leaf, const Row* rows, Row size) {
    const int count = std::min<int>(k, nodes_[leaf.root].size - 1);
    const auto slots = gather(distance, rows, size);
    std::array<Row, std::size_t{kLeafSize} * kMaxK> found;  // NOLINT(*-member-init)
    const auto ranges = places ? places->of_leaf(rows, k) : kernels::Ranges<T>{};
    kernel(view(), leaf.node, leaf.root, count, places ? &ranges : nullptr, slots.data(),
           found.data());
    for (Row slot = 0; slot < size; ++slot) {
      const int own = places ? static_cast<int>(ranges.wanted[slot]) : count;
      if (slots[slot] > 0) visit(rows[slot], found.data() + std::size_t{slot} * count, own);
    }
  });
}

template <class T>
Partition Tree<T>::leaves(Row parts, const Context& context) const {
  const auto number = [&](const Leaf& leaf, const Row*, Row size, Row* slots) {
    for (Row slot = 0; slot < size; ++slot) {
      slots[slot] = nodes_[leaf.node].detail * parts + slot * parts / kLeafSize;
    }
  };
  return Partition::from_codes(map_leaves<Row>(context, number), leaves_.size() * parts, context);
}

template <class T>
Partition Tree<T>::cells(Row most, const Context& context) const {
  Buffer<Row> cell_of = scatter_target<Row>(rows_, context);
  std::vector<Row> sizes;
  std::vector<Row> members;
  const Row* rows = slot_rows_.data();
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    const Row size = nodes_[node].size;
    if (size > most) continue;
    if (sizes.size() % 1024 == 1023) context.check();
    for (Row slot = 0; slot < size; ++slot) cell_of[rows[slot]] = static_cast<Row>(sizes.size());
    sizes.push_back(size);
    members.push_back(*rows);
    rows += std::size_t{leaves_for(size)} * kLeafSize;
    node += 2 * std::size_t{leaves_for(size)} - 2;
  }
  return {std::move(cell_of), std::move(sizes), std::move(members)};
}

template class Tree<std::int32_t>;
template class Tree<double>;

}  // namespace orbitmi
