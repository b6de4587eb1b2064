#include "tensor/engine.h"

#include <ATen/Parallel.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <torch/headeronly/version.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "base/environment.h"
#include "base/platform.h"
#include "tensor/kernels/cpu/threads.h"
#include "tensor/torch/bridge.h"
#include "tensor/torch/cuda_module.h"

namespace kinevox {
namespace {

CudaModule* loaded_cuda_module = nullptr;

std::string first_line(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }

GpuSurvey survey() {
  if (std::optional<GpuSurvey> metal = mps::survey()) return *metal;
  if (::dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) {
    return {.obstacle = "No NVIDIA driver is installed. With an NVIDIA GPU, install driver 580 or later."};
  }
  const auto blocked = [](std::string why) { return GpuSurvey{.driver_found = true, .obstacle = std::move(why)}; };
  const std::filesystem::path file = executable_folder().parent_path() / "lib" / "libkinevox-cuda.so";
  if (!std::filesystem::exists(file)) {
    return blocked(
        "This build has no NVIDIA support. Install the package kinevox-cuda, or build again with ./dev, now that the "
        "driver is installed.");
  }
  void* library = ::dlopen(file.c_str(), RTLD_LAZY);
  if (library == nullptr) {
    return blocked(fmt::format("CUDA's libraries cannot be loaded ({}). Run ./dev build to fetch them.", ::dlerror()));
  }
  loaded_cuda_module = reinterpret_cast<decltype(&kinevox_cuda_module)>(::dlsym(library, "kinevox_cuda_module"))();
  try {
    std::vector<Gpu> gpus = loaded_cuda_module->gpus();
    if (gpus.empty()) return blocked("This machine's GPU is too old. Kinevox needs Turing (GTX 16, RTX 20) or later.");
    return {.driver_found = true, .gpus = std::move(gpus)};
  } catch (const c10::Error& error) {
    return blocked(
        fmt::format("The NVIDIA driver offers no GPU ({}). Check that nvidia-smi shows one, with driver "
                    "580 or later, and that CUDA_VISIBLE_DEVICES does not hide it.",
                    first_line(error.msg())));
  }
}

// A container may see many cores and have the time of only a few, which more threads would spend on waiting.
void keep_to_cpu_quota() {
  if (environment_variable("OMP_NUM_THREADS")) return;
  const std::optional<double> cores = platform::cpu_quota();
  if (cores && *cores < at::get_num_threads()) at::set_num_threads(static_cast<int>(std::ceil(*cores)));
}

}  // namespace

const cpu::Kernels& cpu_kernels() {
  static const cpu::Kernels* const kernels = cpu::chosen_kernels();
  if (kernels != nullptr) return *kernels;
  std::vector<std::string_view> names;
  for (const cpu::Kernels* supported : cpu::supported_kernels()) names.emplace_back(supported->name);
  throw Error({.code = ErrorCode::unavailable,
               .cause = "KINEVOX_CPU_KERNELS names kernels that this processor cannot run.",
               .remedy = fmt::format("Unset it, or use one of: {}.", fmt::join(names, ", "))});
}

CudaModule& cuda_module(int index) {
  TORCH_CHECK(loaded_cuda_module != nullptr, "a GPU was used before open_device()");
  loaded_cuda_module->select(index);
  return *loaded_cuda_module;
}

EngineInfo engine_info() {
  return {
      .name = "torch", .version = TORCH_VERSION, .cpu_kernels = cpu_kernels().name, .threads = at::get_num_threads()};
}

const GpuSurvey& survey_gpus() {
  static const GpuSurvey result = survey();
  return result;
}

void open_device(Device device) {
  platform::keep_freed_memory();
  keep_to_cpu_quota();
  cpu::set_thread_count(at::get_num_threads());
  cpu_kernels();
  if (device == kHost) return;
  const GpuSurvey& found = survey_gpus();
  if (std::ranges::find(found.gpus, device, &Gpu::device) != found.gpus.end()) return;
  std::vector<std::string> names;
  names.reserve(found.gpus.size());
  for (const Gpu& gpu : found.gpus) names.push_back(to_string(gpu.device));
  const std::string obstacle =
      device == kMetal && !mps::survey() ? "Only a Mac with Apple Silicon has it." : found.obstacle;
  throw Error({.code = ErrorCode::unavailable,
               .field = "device",
               .cause = fmt::format("The device {} cannot be used.", to_string(device)),
               .remedy = names.empty() ? obstacle + " Or use the device cpu."
                                       : fmt::format("Use {} or cpu.", fmt::join(names, ", "))});
}

bool prefers_quantized(Device device) { return device == kHost; }

bool batches_exactly(Device device) { return device == kHost; }

Error as_engine_error(const std::exception& exception) {
  const auto* error = dynamic_cast<const c10::Error*>(&exception);
  if (error == nullptr) return as_error(exception);
  const std::string message = first_line(error->msg());
  if (message.find("DefaultCPUAllocator") != std::string::npos) return as_error(std::bad_alloc());
  // The last is how MPS refuses more than Metal's largest buffer.
  constexpr std::array kSigns = {"out of memory", "ALLOC_FAILED", "Invalid buffer size"};
  if (std::ranges::any_of(kSigns, [&](const char* sign) { return message.find(sign) != std::string::npos; })) {
    return Error({.code = ErrorCode::out_of_memory,
                  .cause = "The GPU ran out of memory.",
                  .remedy = "Close other programs that use it, quantise speech to 8 bits, make a smaller or shorter "
                            "video, or use the device cpu."});
  }
  return as_error(std::runtime_error(message));
}

}  // namespace kinevox
