// Chooses the kernels for this CPU.
#include <atomic>
#include <stdexcept>

#include "kernels/kernels.hpp"
#include "orbitmi/simd.hpp"
#include "runtime/immortal.hpp"

#ifdef ORBITMI_X86
#include <cpuid.h>
#endif

namespace orbitmi {
namespace kernels {
namespace baseline {
extern const Kernels kTable;
}
namespace avx2 {
extern const Kernels kTable;
}
namespace avx512 {
extern const Kernels kTable;
}
// AVX-512's lane count on ordinary instructions, so that any CPU can test that code.
namespace wide {
extern const Kernels kTable;
}
}  // namespace kernels

namespace {

struct Level {
  const char* name;
  const kernels::Kernels* table;
};

#ifdef ORBITMI_X86
// __builtin_cpu_supports would need a runtime library that clang-cl does not link.
void add_x86_levels(std::vector<Level>& levels) {
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  if (__get_cpuid(1, &a, &b, &c, &d) == 0 || (c & bit_OSXSAVE) == 0) return;
  unsigned saved = 0;  // the registers that the operating system preserves
  __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (__get_cpuid_count(7, 0, &a, &b, &c, &d) == 0) return;
  const auto has = [](unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; };
  if (!has(saved, 0x06) || !has(b, bit_AVX2 | bit_BMI | bit_BMI2)) return;
  levels.push_back({"avx2", &kernels::avx2::kTable});
  if (!has(saved, 0xE6) || !has(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512VL)) return;
  levels.push_back({"avx512", &kernels::avx512::kTable});
}
#endif

std::vector<Level> find_levels() {
  std::vector<Level> levels;
#ifdef ORBITMI_WIDE_LEVEL
  levels.push_back({"wide", &kernels::wide::kTable});
#endif
  levels.push_back({"baseline", &kernels::baseline::kTable});
#ifdef ORBITMI_X86
  add_x86_levels(levels);
#endif
  return levels;
}

const std::vector<Level>& levels() {
  static const auto& found = immortal(find_levels());
  return found;
}

std::atomic<const Level*>& chosen() {
  static std::atomic<const Level*> level{&levels().back()};
  return level;
}

}  // namespace

const kernels::Kernels& kernels::active() { return *chosen().load()->table; }

std::vector<std::string> simd_levels() {
  std::vector<std::string> names;
  for (const Level& level : levels()) names.emplace_back(level.name);
  return names;
}

std::string simd_level() { return chosen().load()->name; }

void set_simd_level(const std::string& name) {
  for (const Level& level : levels()) {
    if (name == level.name) return chosen().store(&level);
  }
  throw std::invalid_argument("this CPU has no instruction level '" + name + "'");
}

}  // namespace orbitmi
