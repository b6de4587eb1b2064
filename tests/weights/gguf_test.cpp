// The fixture and its values are the `gguf` package's.
#include "weights/gguf.h"

#include <gmock/gmock.h>

#include <cstring>

#include "nn/linear.h"
#include "support/parity.h"
#include "support/scratch.h"
#include "tensor/ops.h"
#include "weights/block_stack.h"

namespace kinevox {
namespace {

using testing::HasSubstr;

constexpr const char* kFixture = "tests/fixtures/ltx/types.gguf";

Weights fixture(Device device, const std::string& prefix = "") {
  return {gguf_source(std::make_shared<GgufFile>(kFixture), [=](const std::string& name) { return prefix + name; }),
          device};
}

TEST(Gguf, EveryTypeGivesTheReferencesValuesExactly) {
  for (const Device device : available_devices()) {
    for (const GgufLayout& layout : kGgufLayouts) {
      if (layout.type == GgufType::f32) continue;
      SCOPED_TRACE(layout.name);
      const Weights w = fixture(device) / layout.name;
      const Tensor expected = w.tensor("expected", w.shape("expected"));
      EXPECT_TRUE(is_close(w.tensor("weight", expected.shape()), expected, 0));
      if (!layout.is_quantized()) continue;
      EXPECT_EQ(gguf_layout_of(layout.bytes), &layout);
      const GgufMatrix placed{to_device(gguf_matrix(w, 2, 512).value().blocks, device)};
      EXPECT_TRUE(is_close(from_gguf(placed, DType::f32, device), expected, 0));
      EXPECT_TRUE(is_close(from_gguf(placed, DType::bf16, device), cast(expected, DType::bf16), 0));
    }
  }
}

TEST(Gguf, ReadsMetadataAndOriginalShapes) {
  const GgufFile file(kFixture);
  EXPECT_EQ(file.text("config"), R"({"café": 1})");
  EXPECT_EQ(file.number("count"), 0x1p40);
  EXPECT_EQ(file.number("share"), 0.25);
  EXPECT_THAT(file.texts("words"), testing::ElementsAre("a", "", "fox"));
  EXPECT_FALSE(file.text("count") || file.number("config") || file.text("words") || file.text("absent"));
  EXPECT_EQ(file.main_type(), "Q6_K");

  const Weights w = fixture(kHost);
  const Tensor expected = w.tensor("Q6_K.expected", {2, 512});
  EXPECT_TRUE(is_close(w.tensor("registers", {2, 512}), expected, 0));
  EXPECT_TRUE(is_close(w.tensor("reshaped.weight", {64, 16}), reshape(expected, {64, 16}), 0));
}

TEST(Gguf, ALayerStaysPackedAndMultipliesAlikeWhereverItLives) {
  for (const Device device : available_devices()) {
    const Weights blocks = fixture(device, "blocks.0.") / "blocks";
    EXPECT_THAT((blocks / "0.Q4_K").full_names(),
                testing::ElementsAre("blocks.0.Q4_K.expected", "blocks.0.Q4_K.weight_blocks"));
    const Tensor x = random_tensor({5, 512}, 1, device);
    const Tensor expected = matmul(x, transpose((blocks / 0).tensor("Q4_K.expected", {2, 512}), 0, 1));
    const auto make = [](const Weights& w, int /*index*/) { return Linear(w / "Q4_K", {.in = 512, .out = 2}); };
    for (const Residency residency : {Residency{}, Residency{0, true}, Residency{0, false}}) {
      BlockStack<Linear>(blocks, 1, residency, make).for_each([&](const Linear& layer, int /*index*/) {
        EXPECT_TRUE(is_close(layer(x), expected, 1e-5));
      });
    }
    EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { Linear(blocks / "0.Q4_K", {.in = 256, .out = 2}); }),
                HasSubstr("blocks.0.Q4_K.weight in another shape than [2, 256]"));
  }
}

class DamagedGguf : public testing::Test {
 protected:
  std::string refusal(const std::string& bytes) const {
    return error_from(ErrorCode::bad_model, [&] { const GgufFile file(folder.write("a.gguf", bytes)); });
  }

  // With `value` written `offset` bytes after the first `mark`.
  template <class Number>
  std::string with(const std::string& mark, std::size_t offset, Number value) const {
    std::string bytes = whole;
    std::memcpy(&bytes.at(whole.find(mark) + mark.size() + offset), &value, sizeof(value));
    return bytes;
  }

  ScratchFolder folder;
  const std::string whole = read_file(kFixture);
};

TEST_F(DamagedGguf, IsRefusedWithItsFault) {
  constexpr std::uint64_t kHuge = std::uint64_t{1} << 62;
  constexpr std::size_t kPadding = 24;  // After the last tensor.
  for (const std::size_t size : {std::size_t{0}, std::size_t{10}, std::size_t{700}, whole.size() - kPadding - 1}) {
    EXPECT_THAT(refusal(whole.substr(0, size)), HasSubstr("cut short"));
  }
  EXPECT_THAT(refusal("<html>Not found</html>"), HasSubstr("not a GGUF file"));
  EXPECT_THAT(refusal("version https://git-lfs.github.com/spec/v1"), HasSubstr("Git LFS pointer"));
  EXPECT_THAT(refusal(with("GGUF", 0, 0x03000000)), HasSubstr("big-endian"));
  EXPECT_THAT(refusal(with("GGUF", 4, kHuge)), HasSubstr("too many entries"));
  EXPECT_THAT(refusal(with("words", 4, 9)), HasSubstr("no known kind"));
  EXPECT_THAT(refusal(with("words", 8, kHuge)), HasSubstr("list is too long"));
  EXPECT_THAT(refusal(with("orig_shape.reshaped.weight", 16, 63)), HasSubstr("its original shape"));
  // After a tensor's name come the count of its axes, their two sizes, its type and its offset.
  EXPECT_THAT(refusal(with("Q4_K.weight", 0, 1000)), HasSubstr("Q4_K.weight has an impossible shape"));
  EXPECT_THAT(refusal(with("Q4_K.weight", 4, std::uint64_t{500})), HasSubstr("impossible shape"));
  EXPECT_THAT(refusal(with("Q4_K.weight", 12, kHuge)), HasSubstr("impossible shape"));
  EXPECT_THAT(refusal(with("Q4_K.weight", 20, 16)), HasSubstr("Q4_K.weight in GGUF's type 16, which Kinevox does not"));
  EXPECT_THAT(refusal(with("Q4_K.weight", 24, std::uint64_t{0})), HasSubstr("overlap"));
  EXPECT_THAT(refusal(with("Q4_K.weight", 24, ~std::uint64_t{31})), HasSubstr("cut short"));
  EXPECT_THAT(refusal(with("Q4_K.expected", 32 + 8 + 3, '1')), HasSubstr("lists Q5_1.weight twice"));
}

TEST_F(DamagedGguf, WithAnyByteOfItsHeaderChangedIsRefusedOrStaysWithinTheFile) {
  int refused = 0;
  for (std::size_t at = 0; at < whole.rfind("reshaped.weight") + 48; ++at) {
    std::string bytes = whole;
    bytes[at] = static_cast<char>(bytes[at] ^ (at % 2 == 0 ? 0x80 : 0x05));
    std::filesystem::remove(folder.path() / "a.gguf");  // Writing over a file makes ext4 flush it.
    try {
      const GgufFile file(folder.write("a.gguf", bytes));
      const std::span<const std::byte> all = file.mapping()->bytes();
      for (const auto& [name, entry] : file.tensors()) {
        ASSERT_TRUE(entry.bytes.data() >= all.data() && &entry.bytes.back() <= &all.back()) << at;
      }
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::bad_model) << at;
      ++refused;
    }
  }
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace kinevox
