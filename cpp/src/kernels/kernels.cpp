// Compiled once for each instruction level, which ORBITMI_LEVEL names.
#include "kernels/kernels.hpp"

#include "kernels/cell_count.hpp"
#include "kernels/dense.hpp"
#include "kernels/directory.hpp"
#include "kernels/moments.hpp"
#include "kernels/pair_search.hpp"
#include "kernels/pencil_search.hpp"
#include "kernels/range_count.hpp"
#include "kernels/scores.hpp"
#include "kernels/sorting.hpp"
#include "kernels/strip_search.hpp"
#include "kernels/sweep.hpp"
#include "kernels/tree_search.hpp"
#include "kernels/wide_search.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

extern const Kernels kTable;
const Kernels kTable = {
    {write_places, sort_few},
    hash_order,
    moments<std::int32_t>,
    moments<double>,
    {add_cross, add_multiple, write_curve},
    {kth_distance<std::int32_t>, count_within<std::int32_t>, neighbours<std::int32_t>,
     count_in_ranges<std::int32_t>},
    {kth_distance<double>, count_within<double>, neighbours<double>, count_in_ranges<double>},
    strip_kth_distance,
    pencil_kth_distance,
    wide_kth_distance,
    find_windows,
    advance_sweep,
    fill_cell_axis,
    count_in_cell,
    {write_scores<Untied>, count_scores<Untied>},
    {write_scores<Tied>, count_scores<Tied>},
    bundle_kth_distance,
};

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
