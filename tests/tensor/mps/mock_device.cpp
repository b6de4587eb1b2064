#include "tensor/mps/mock_device.h"

#include <ATen/detail/MPSHooksInterface.h>
#include <ATen/mps/MPSAllocatorInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <atomic>
#include <cstdint>
#include <vector>

namespace mock_mps {
namespace {

constexpr std::uintptr_t kHandleBit = std::uintptr_t{1} << 62;
constexpr std::size_t kRecommended = std::size_t{12} << 30;
constexpr std::size_t kLargestBuffer = std::size_t{8} << 30;

std::atomic<std::size_t> allocated = 0;
std::atomic<double> high_watermark = 1.7;

void* flip(const void* pointer) {
  return reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(pointer) ^ kHandleBit);  // NOLINT(*-int-to-ptr)
}

[[noreturn]] void unused() { TORCH_CHECK(false, "the mock's allocator does not have this"); }

// The messages and the ranges of the watermarks are those of ATen/mps/MPSAllocator.mm.
class Allocator : public at::mps::IMPSAllocator {
 public:
  c10::DataPtr allocate(std::size_t bytes) override {
    using Buffer = std::vector<std::uint8_t>;
    TORCH_CHECK(bytes < kLargestBuffer, "Invalid buffer size: ", bytes);
    TORCH_CHECK(high_watermark == 0 || allocated + bytes <= high_watermark * kRecommended, "MPS backend out of memory");
    auto* buffer = new Buffer(bytes, 0xFF);  // NaN until it is written.
    allocated += bytes;
    const auto free = [](void* context) {
      allocated -= static_cast<Buffer*>(context)->size();
      delete static_cast<Buffer*>(context);
    };
    return {bytes == 0 ? nullptr : flip(buffer->data()), buffer, free, {at::kMPS, 0}};
  }

  void setHighWatermarkRatio(double ratio) const override {
    TORCH_CHECK(ratio >= 0 && ratio <= 2, "invalid high watermark ratio ", ratio);
    high_watermark = ratio;
  }
  void setLowWatermarkRatio(double ratio) const override {
    TORCH_CHECK(ratio >= 0 && ratio <= high_watermark, "invalid low watermark ratio ", ratio);
  }

  void emptyCache() const override {}  // It keeps none.
  std::size_t getCurrentAllocatedMemory() const override { return allocated; }
  std::size_t getTotalAllocatedMemory() const override { return allocated; }
  std::size_t getDriverAllocatedMemory() const override { return allocated; }
  std::size_t getRecommendedMaxMemory() const override { return kRecommended; }

  void copy_data(void*, const void*, std::size_t) const override { unused(); }
  void freeInactiveBuffers() const override { unused(); }
  ssize_t getUnalignedBufferSize(const void*) const override { unused(); }
  at::IntArrayRef getBufferShape(const void*) const override { unused(); }
  id_t getBufferId(const void*) const override { unused(); }
  void setBufferShape(const void*, const at::IntArrayRef&) const override { unused(); }
  bool isSharedBuffer(const void*) const override { unused(); }
  bool isSharedStorageSupported() const override { unused(); }
  c10::DataPtr allocScalarBufferWithValue(void*, std::size_t) const override { unused(); }
  std::string formatSize(std::size_t) const override { unused(); }
  ssize_t getLowWatermarkValue() const override { unused(); }
  std::size_t getLowWatermarkLimit() const override { unused(); }
  std::size_t getHighWatermarkLimit() const override { unused(); }
  std::pair<const void*, std::uint32_t> getSharedBufferPtr(const void*) const override { unused(); }
  bool recordEvents(c10::ArrayRef<const void*>) const override { unused(); }
  bool waitForEvents(c10::ArrayRef<const void*>) const override { unused(); }
};

}  // namespace

c10::Allocator* allocator() {
  static auto* const instance = new Allocator;  // Static tensors may outlive a static one.
  return instance;
}

void* address_of(const void* handle) { return handle == nullptr ? nullptr : flip(handle); }

}  // namespace mock_mps

namespace at {

// libtorch looks for this name. Its pinned memory, among the rest, still throws.
struct MPSHooks : MPSHooksInterface {
  explicit MPSHooks(MPSHooksArgs /*unused*/) {}

  void init() const override {}
  bool isBuilt() const override { return true; }
  bool hasMPS() const override { return true; }
  Allocator* getMPSDeviceAllocator() const override { return mock_mps::allocator(); }
  void deviceSynchronize() const override {}
};

REGISTER_MPS_HOOKS(MPSHooks);
C10_REGISTER_GUARD_IMPL(MPS, c10::impl::NoOpDeviceGuardImpl<kMPS>)

}  // namespace at
