// Compiled once for each instruction level, which ORBITMI_LEVEL names.
#include "kernels.hpp"

#include "strip_search.hpp"
#include "tree_search.hpp"
#include "untied.hpp"

namespace orbitmi::kernels::ORBITMI_LEVEL {

extern const Kernels kTable;
const Kernels kTable = {
    {kth_distance<std::int32_t>, count_within<std::int32_t>, neighbours<std::int32_t>},
    {kth_distance<double>, count_within<double>, neighbours<double>},
    strip_kth_distance,
    untied_scores,
    untied_count_within,
};

}  // namespace orbitmi::kernels::ORBITMI_LEVEL
