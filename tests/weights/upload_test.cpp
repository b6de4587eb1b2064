#include "tensor/upload.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "base/mapped_origins.h"
#include "support/parity.h"
#include "support/scratch.h"
#include "tensor/ops.h"

namespace kinevox {
namespace {

// Many pieces, and a last one that is not whole.
constexpr std::int64_t kCount = 3'000'001;

TEST(Upload, BringsTensorsOfEveryKindInTheirOrder) {
  const Tensor values = random_tensor({kCount}, 1);
  const std::vector<float> floats = to_floats(values);
  const ScratchFolder folder;
  const auto file = std::make_shared<MappedFile>(
      folder.write("values", {reinterpret_cast<const char*>(floats.data()), 4 * floats.size()}));
  const Tensor mapped = borrow(file->bytes().data() + 4 * 7, DType::f32, {kCount - 7}, file);
  const Tensor matrix = reshape(slice(values, 0, 1, kCount), {1000, -1});
  for (const Device device : available_devices()) {
    const std::vector<Tensor> tensors = {mapped,
                                         slice(values, 0, 0, 3),
                                         transpose(matrix, 0, 1),
                                         slice(matrix, 1, 5, 900),
                                         cast(values, DType::bf16),
                                         random_tensor({4}, 2, device)};
    Upload first(tensors, device, /*lasting=*/true);
    { const Upload abandoned(tensors, device); }
    Upload second({values}, device);
    EXPECT_TRUE(is_close(second.wait().at(0), values, 0));
    const std::vector<Tensor> arrived = first.wait();
    ASSERT_EQ(arrived.size(), tensors.size());
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      EXPECT_EQ(arrived[i].device(), device);
      EXPECT_TRUE(is_close(arrived[i], tensors[i], 0)) << i;
    }
    EXPECT_TRUE(is_close(to_device(mapped, device), slice(values, 0, 7, kCount), 0));
  }
}

TEST(MappedOrigins, TellTheFileOfAnAddressForAsLongAsItIsMapped) {
  const ScratchFolder folder;
  std::optional<MappedFile> file(folder.write("letters", "abcdef"));
  std::filesystem::remove(folder.path() / "letters");
  const std::byte* start = file->bytes().data();
  const MappedOrigin origin = origin_of(start + 4).value();
  char letter = 0;
  EXPECT_EQ(::pread(origin.descriptor, &letter, 1, origin.offset), 1);
  EXPECT_EQ(letter, 'e');
  EXPECT_FALSE(origin_of(start + 6) || origin_of(&letter));
  file.reset();
  EXPECT_FALSE(origin_of(start));
}

}  // namespace
}  // namespace kinevox
