#include "tensor/kernels/cpu/kernels.h"

#include <cstdlib>
#include <string_view>

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace kinevox::cpu {

std::vector<const Kernels*> supported_kernels() {
  std::vector<const Kernels*> supported;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512vnni")) {
    supported.push_back(&kAvx512);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) supported.push_back(&kAvx2);
#elif defined(__aarch64__)
#if defined(__linux__)
  if ((::getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) supported.push_back(&kNeonDot);
#elif defined(__APPLE__)
  supported.push_back(&kNeonDot);  // Every Apple Silicon Mac has it.
#endif
  supported.push_back(&kNeon);
#endif
  supported.push_back(&kPortable);
  return supported;
}

const Kernels* chosen_kernels() {
  const char* wanted = std::getenv("KINEVOX_CPU_KERNELS");
  for (const Kernels* kernels : supported_kernels()) {
    if (wanted == nullptr || *wanted == '\0' || std::string_view(wanted) == kernels->name) return kernels;
  }
  return nullptr;
}

}  // namespace kinevox::cpu
