// The whole C++ interface.
#pragma once

#include "orbitmi/association.hpp"
#include "orbitmi/bins.hpp"
#include "orbitmi/column.hpp"
#include "orbitmi/estimate.hpp"
#include "orbitmi/pairs.hpp"
#include "orbitmi/permutation.hpp"
#include "orbitmi/residuals.hpp"
#include "orbitmi/series.hpp"
#include "orbitmi/simd.hpp"
#include "orbitmi/tree.hpp"
