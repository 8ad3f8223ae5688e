#include "orbitmi/buffer.hpp"

#include <cstdint>
#include <cstdlib>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace orbitmi::detail {

void* allocate(std::size_t bytes) {
#ifdef __GLIBC__
  // glibc hands freed memory back to the kernel until it has seen a large block freed, and then
  // keeps up to twice that. Faulting the pages in again on every call would double its time.
  [[maybe_unused]] static const bool keeps_memory = [] {
    void* volatile block = std::malloc(std::size_t{31} << 20);
    std::free(block);
    return true;
  }();
#endif
  void* memory = std::malloc(std::max<std::size_t>(bytes, 1));
  if (memory == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  // Page faults and TLB misses would otherwise cost as much as sorting a large column.
  constexpr std::size_t kPage = 4096;
  if (bytes >= std::size_t{1} << 21) {
    const std::size_t offset = kPage - reinterpret_cast<std::uintptr_t>(memory) % kPage;
    madvise(static_cast<char*>(memory) + offset, bytes - offset, MADV_HUGEPAGE);
  }
#endif
  return memory;
}

void Release::operator()(void* memory) const noexcept { std::free(memory); }

}  // namespace orbitmi::detail
