// What the vector kernels offer, and the plain data that they work on.
//
// kernels.cpp is compiled once for each instruction level. It must use no inline function that
// other files use too, the standard library's included: the linker keeps one copy of such a
// function, and might keep the one with instructions that the CPU lacks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "orbitmi/types.hpp"

namespace orbitmi::kernels {

inline constexpr int kLeafSize = 16;

// Nodes are stored depth first, so a left child follows its parent.
struct Node {
  Row size;
  Row right;   // 0 in a leaf
  Row parent;  // kNoRow in a root
  Row detail;  // a leaf's number, or the axis that an inner node splits
};

template <class T>
struct TreeView {
  int dims;
  const Node* nodes;
  const T* boxes;   // [node][axis][low, high]
  const T* points;  // [leaf][axis][slot]; spare slots repeat the leaf's last point
  const Row* rows;  // [leaf][slot]
};

// What the points of one leaf may not have as neighbours: those whose place lies in [first, last].
template <class T>
struct Ranges {
  const T* places;  // [leaf][slot]
  const T* spans;   // [node][least, greatest] of its points' places
  T first[kLeafSize];
  T last[kLeafSize];
  T wanted[kLeafSize];  // how many neighbours, up to k
};

// Points by place, each with a range of places [first, last] that holds its own.
template <class T>
struct RangeView {
  int dims;
  const T* const* values;  // [axis][place]
  const T* const* radii;   // likewise
  const Row* first;
  const Row* last;
};

// Each kernel on a tree answers for the kLeafSize slots of the leaf node `leaf`.
template <class T>
struct TreeKernels {
  // Slots whose `distance` is negative on entry are skipped and stay so. `ranges` may be null.
  void (*kth_distance)(const TreeView<T>& tree, Row leaf, int k, const Ranges<T>* ranges,
                       T* distance);
  // `first` holds the radii along the axes below `split`, and `rest` those along the others.
  void (*count_within)(const TreeView<T>& tree, Row leaf, Row root, const T* first, const T* rest,
                       int split, Row* counts);
  // Fills neighbours[slot * k ...] for the slots of positive k-th `distance`.
  void (*neighbours)(const TreeView<T>& tree, Row leaf, Row root, int k, const Ranges<T>* ranges,
                     const T* distance, Row* neighbours);
  // For the places [begin, end), how many in the range are strictly within the radii.
  void (*count_in_ranges)(const RangeView<T>& view, Row begin, Row end, Row* counts);
};

// Rank scores lie in [0, kScoreLimit).
inline constexpr std::int32_t kScoreLimit = 1 << 30;

// Every strip has padding on both sides, whose y is at least kScoreLimit from any score.
inline constexpr int kPadBelow = 4;
inline constexpr int kPadAbove = 20;
// After the last strip's padding, there is room to read this much more.
inline constexpr Row kSiftAhead = 64;
inline constexpr std::int32_t kFarBelow = -kScoreLimit;
inline constexpr std::int32_t kFarAbove = INT32_MAX;

// The points whose x is in [low, high], in ascending order of y.
struct Strip {
  Row begin;
  Row end;
  std::int32_t low;
  std::int32_t high;
};

struct StripView {
  const Strip* strips;
  Row count;
  const std::int32_t* x;
  const std::int32_t* y;
};

inline constexpr std::size_t kBundle = 16;
inline constexpr std::size_t kBundlePad = 8;

// One x and up to kBundle columns y, in ascending order of x. On each side both have `rows` +
// kBundlePad rows of padding, whose x is kFarBelow or kFarAbove.
struct BundleView {
  std::size_t rows;
  std::size_t columns;
  const std::int32_t* x;
  const std::int32_t* y;  // [row][kBundle]
};

// What the points of a search along strips may not have as neighbours.
struct StripRanges {
  const std::int32_t* places;  // laid out as StripView::x
  const std::int32_t* first;   // laid out as the search's result
  const std::int32_t* last;
};

// The least and the greatest coordinate in one bin of a grid.
struct Bin {
  std::int32_t low;
  std::int32_t high;
};

// The points in one bin of a and one of b, in ascending order of c. It is padded as a strip is.
struct Pencil {
  Row begin;
  Row end;
};

struct PencilView {
  Row a_count;  // of bins
  Row b_count;
  const Bin* a_bins;
  const Bin* b_bins;
  const Pencil* pencils;  // [bin of a][bin of b]
  const std::int32_t* a;
  const std::int32_t* b;
  const std::int32_t* c;      // in padding, at least as great as any
  const std::int32_t* floor;  // 0, or INT32_MAX in padding
};

// The points of one stratum.
struct WideView {
  const std::int32_t* values;  // [axis * stride + point]
  std::size_t stride;
  int dims;
  Row size;
};

// How far a search may read past the place where it begins.
inline constexpr int kSeekAhead = 16;

// One stratum of a line's ascending values. Those from least + (i << shift) on begin at starts[i].
struct Directory {
  const std::int32_t* values;
  const Row* starts;
  std::int32_t least;
  std::int32_t greatest;
  int shift;
};

// What a column's scores follow from.
struct Ranks {
  Row rows;
  int shift;
  std::uint32_t key;
  // With ties, the level at each rank and the rank at which each level starts.
  const Row* level_at;
  const Row* level_start;
};

struct ScoreKernels {
  // Writes the scores of the ranks [begin, end) from `scores` on.
  void (*write)(Ranks column, Row begin, Row end, std::int32_t* scores);
  void (*count_within)(Ranks column, const std::int32_t* centres, const std::int32_t* radii,
                       std::size_t size, Row* counts);
};

inline constexpr Row kSweepBlock = 16;
inline constexpr Row kFan = 16;
inline constexpr int kMaxTiers = 6;
static_assert(kMaxRows < std::uint64_t{64} << 4 * kMaxTiers);

// A sweep along one axis, in blocks of positions. Box i spans [edges[2i], edges[2i + 1]) along it
// and [windows[2i], windows[2i + 1]) across.
struct Sweep {
  const std::int32_t* across = nullptr;  // the position across of each position along
  const Row* edges = nullptr;
  const Row* windows = nullptr;
  Row* counts = nullptr;      // for each edge, the points passed before it that lie in its window
  const Row* stop = nullptr;  // the numbers of the edges to come, in order of their blocks
  const Row* last_stop = nullptr;
  Row block = 0;  // the next to pass
  // The points passed: a bit for each position across, and above the words a tree of kFan
  // children a node, where each has the number of points below its earlier siblings.
  std::uint64_t* passed = nullptr;
  std::int32_t* before[kMaxTiers] = {};
  int tiers = 0;  // at least 2
};

inline constexpr std::size_t kDenseLanes = 16;
inline constexpr int kCurveAxes = 8;

struct Span {
  std::size_t begin;
  std::size_t end;
};

// With t = (value - centre) * scale on each axis, and q = 1 + the sum of t squared.
enum class Shape : std::uint8_t {
  product,  // of the t
  step,     // the product of the t / sqrt(1 + t^2)
  cone,     // sqrt(q) - 1
  bump,     // 1 / q^2
};

struct Curve {
  Shape shape = Shape::product;
  int axes = 0;
  float centre[kCurveAxes] = {};
  float scale[kCurveAxes] = {};
};

struct DenseKernels {
  // Adds the sum of a[i] * b[j] over whole vectors to out[i * b_count + j]. If a is b, only the
  // lower triangle is sure to be written.
  void (*add_cross)(const float* const* a, std::size_t a_count, const float* const* b,
                    std::size_t b_count, Span span, double* out);
  void (*add_multiple)(const float* column, float factor, std::size_t size, float* out);
  void (*write_curve)(const Curve& curve, const float* const* axes, std::size_t size, float* out);
};

inline constexpr int kCellStep = 16;
inline constexpr Row kCellSize = kCellStep * kCellStep;
inline constexpr int kCellWords = kCellSize / 64;

// A cell's points along one axis.
struct alignas(64) CellAxis {
  std::int32_t pivots[kCellStep];                 // the last of each kCellStep values
  std::int32_t values[kCellSize + kCellStep];     // ascending, and then INT32_MAX
  std::uint64_t sets[kCellSize + 1][kCellWords];  // a bit for each point before that place
};

// The axes end at ends[0] for the shared ones, and at ends[1] and ends[2] for two further parts.
struct Cell {
  const CellAxis* axes;
  Row size;
  int ends[3];
};

// An interval [low, high) for each query along one axis.
struct alignas(64) CellBounds {
  std::int32_t low[kCellSize];
  std::int32_t high[kCellSize];
};

struct CellQueries {
  const CellBounds* bounds;  // by axis
  Row size;
  Row* counts;  // [the shared axes alone, or with either part][query]
};

// An integer that rises with the value. Magnitudes up to `floor` all map to 0, which spares the
// thousand exponents that lie between ordinary data and zero.
__attribute__((always_inline)) inline std::int64_t ordinal(double value, std::int64_t floor) {
  const auto bits = __builtin_bit_cast(std::int64_t, value);
  const std::int64_t excess = (bits & INT64_MAX) - floor;
  const std::int64_t sign = bits >> 63;
  return ((excess > 0 ? excess : 0) ^ sign) - sign;
}

// The ordinals [low, high], which fill 64 bits when shifted up by `raised`.
struct Scale {
  std::int64_t floor;
  std::int64_t low;
  std::int64_t high;
  int raised;
};

inline constexpr Row kFewToSort = 128;
inline constexpr int kSortAhead = 32;

struct SortKernels {
  // The top 32 bits of where each value lies on the scale, or of its nearer end.
  void (*write_places)(Scale scale, const double* values, std::size_t size, std::uint32_t* places);
  // Up to kFewToSort distinct entries. Reads kSortAhead past them.
  void (*sort_few)(const std::int32_t* entries, Row size, std::int32_t* sorted);
};

// Each value pulled into [low, high], times `scale`, less `origin`.
template <class T>
struct Clipped {
  const T* values;
  double low;
  double high;
  double scale;
  double origin;
};

// Sums over rows.
struct Moments {
  double x;
  double y;
  double xx;
  double yy;
  double xy;
};

struct Kernels {
  SortKernels sort;
  // The sum of a hash of each position in [begin, end) with its row.
  std::uint64_t (*hash_order)(const Row* order, Row begin, Row end);
  Moments (*rank_moments)(Clipped<std::int32_t> x, Clipped<std::int32_t> y, std::size_t size);
  Moments (*real_moments)(Clipped<double> x, Clipped<double> y, std::size_t size);
  DenseKernels dense;
  TreeKernels<std::int32_t> ranks;
  TreeKernels<double> reals;

  // For the points [begin, end) of one strip; distance[0] belongs to `begin`. It has kPadAbove
  // more entries, negative on entry. Any point whose entry is negative is skipped. `ranges` may
  // be null; it must leave each point k others.
  void (*strip_kth_distance)(const StripView& view, Row strip, Row begin, Row end, int k,
                             const StripRanges* ranges, std::int32_t* distance);

  // For one pencil's points. `distance` is laid out as they are, and padding is overwritten.
  void (*pencil_kth_distance)(const PencilView& view, Row pencil, int k, std::int32_t* distance);

  // There are more than k points, and `distances` has room for all.
  std::int32_t (*wide_kth_distance)(const WideView& view, Row point, Row k,
                                    std::int32_t* distances);

  // Writes the positions [edges[2i], edges[2i + 1]) of the values strictly within radii[i] of
  // centres[i], which is one of them. Reads whole vectors of both.
  void (*find_windows)(Directory line, const std::int32_t* centres, const std::int32_t* radii,
                       std::size_t size, Row* edges);

  // Each step passes a block or counts at an edge.
  void (*advance_sweep)(Sweep& sweep, Row steps);

  // From a cell's ascending `values`, and the number of the point that has each.
  void (*fill_cell_axis)(const std::int32_t* values, const std::uint8_t* points, Row size,
                         CellAxis& axis);
  // Adds the cell's points in each query's box to its counts.
  void (*count_in_cell)(const Cell& cell, const CellQueries& queries);

  ScoreKernels untied;
  ScoreKernels tied;

  // Fills distance[row][kBundle]. There are more than k rows.
  void (*bundle_kth_distance)(const BundleView& view, int k, std::int32_t* distance);
};

const Kernels& active();

}  // namespace orbitmi::kernels
