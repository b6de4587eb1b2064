#include "weights/safetensors.h"

#include <gmock/gmock.h>

#include <bit>

#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string file_of(const std::string& header, const std::vector<float>& data) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof(length)) + header +
         std::string(reinterpret_cast<const char*>(data.data()), data.size() * sizeof(float));
}

std::string entry(const std::string& name, const std::string& shape, const std::string& offsets,
                  const std::string& dtype = "F32") {
  return '"' + name + R"(":{"dtype":")" + dtype + R"(","shape":)" + shape + R"(,"data_offsets":)" + offsets + "}";
}

TEST(Safetensors, ReadsALoneNumberOf64Bits) {
  const ScratchFolder folder;
  const std::string header = "{" + entry("a", "[]", "[0,8]", "I64") + "," + entry("b", "[]", "[8,16]", "F64") + "}";
  const auto source = open_safetensors(folder.write(
      "m.safetensors", file_of(header, {std::bit_cast<float>(16), 0, 0, std::bit_cast<float>(0x3FF80000)})));
  EXPECT_THAT(to_floats(source->read("a")), ElementsAre(16));
  EXPECT_THAT(to_floats(source->read("b")), ElementsAre(1.5));
}

TEST(Safetensors, ReadsFp8OnlyWithItsScaleAndNothingElseWithOne) {
  const ScratchFolder folder;
  const auto read = [&](const std::string& type, const std::string& other) {
    const std::string header = "{" + entry("w", "[2,2]", "[0,4]", type) + "," + entry(other, "[]", "[4,8]") + "}";
    return to_bytes(open_safetensors(folder.write("m.safetensors", file_of(header, {1, 2})))->read("w"));
  };
  EXPECT_THAT(read("F8_E4M3", "w_scale"), ElementsAre(0, 0, 0x80, 0x3F));
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { read("F8_E4M3", "bias"); }), HasSubstr("F8_E4M3"));
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { read("I8", "w_scale"); }), HasSubstr("I8"));
}

TEST(Safetensors, ReadsTensorsAtAnyAlignmentAfterTheSourceHasGone) {
  const ScratchFolder folder;
  std::string header = R"({"__metadata__":{"a":"b"},)" + entry("b", "[]", "[8,12]") + "," +
                       entry("a", "[2,1]", "[0,8]") + "," + entry("empty", "[0,3]", "[12,12]") + "}";
  for (int padding = 0; padding < 4; ++padding, header += ' ') {
    auto source = open_safetensors(folder.write("m.safetensors", file_of(header, {1, 2, 3})));
    EXPECT_THAT(source->names(), ElementsAre("a", "b", "empty"));
    EXPECT_EQ(source->shape("a"), Shape({2, 1}));
    EXPECT_EQ(source->shape("c"), std::nullopt);
    EXPECT_THAT(to_floats(source->read("b")), ElementsAre(3));
    const Tensor a = source->read("a");
    source.reset();
    EXPECT_THAT(to_floats(a), ElementsAre(1, 2));
  }
}

TEST(Safetensors, ReadsMetadataAndBytes) {
  const ScratchFolder folder;
  const std::string header = R"({"__metadata__":{"config":"{}","odd":1},)" + entry("a", "[4]", "[0,4]", "U8") + "}";
  const auto source = open_safetensors(folder.write("m.safetensors", file_of(header, {1})));
  EXPECT_EQ(source->metadata("config"), "{}");
  EXPECT_EQ(source->metadata("odd"), std::nullopt);
  EXPECT_EQ(source->metadata("absent"), std::nullopt);
  EXPECT_THAT(to_bytes(source->read("a")), ElementsAre(0, 0, 0x80, 0x3F));
}

TEST(Safetensors, FollowsAnIndexToItsShards) {
  const ScratchFolder folder;
  folder.write("1.safetensors", file_of("{" + entry("a", "[1]", "[0,4]") + "}", {1}));
  folder.write("2.safetensors", file_of("{" + entry("b", "[1]", "[0,4]") + "}", {2}));
  const auto open = [&](const std::string& second) {
    folder.write("m.safetensors.index.json", R"({"weight_map":{"a":"1.safetensors","b":")" + second + R"("}})");
    return open_safetensors(folder.path() / "m.safetensors");
  };
  EXPECT_THAT(to_floats(open("2.safetensors")->read("b")), ElementsAre(2));
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { open("3.safetensors"); }), HasSubstr("3.safetensors is missing"));
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { open("../2.safetensors"); }), HasSubstr("outside its folder"));
}

TEST(Safetensors, TakesNumberedShardsIfTheIndexIsAbsentOrAnotherModels) {
  const ScratchFolder folder;
  const auto open = [&] { return open_safetensors(folder.path() / "m.safetensors"); };
  folder.write("m-00001-of-00002.safetensors", file_of("{" + entry("a", "[1]", "[0,4]") + "}", {1}));
  EXPECT_THAT(error_from(ErrorCode::bad_model, open), HasSubstr("m-00002-of-00002.safetensors is missing"));
  folder.write("m-00002-of-00002.safetensors", file_of("{" + entry("b", "[1]", "[0,4]") + "}", {2}));
  EXPECT_THAT(open()->names(), ElementsAre("a", "b"));
  folder.write("m.safetensors.index.json", R"({"weight_map":{"c":"m-00003-of-00003.safetensors"}})");
  EXPECT_THAT(open()->names(), ElementsAre("a", "b"));
  folder.write("m-00003-of-00003.safetensors", file_of("{" + entry("c", "[1]", "[0,4]") + "}", {3}));
  EXPECT_THAT(open()->names(), ElementsAre("c"));
}

TEST(Safetensors, SaysWhatIsWrongWithAFile) {
  const std::string one = entry("a", "[2]", "[0,8]");
  const std::string whole = file_of("{" + one + "}", {1, 2});
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "cut short"},
      {whole.substr(0, 20), "cut short inside its header"},
      {whole.substr(0, whole.size() - 1), "cut short"},
      {whole + "x", "is damaged"},
      {"<!DOCTYPE html><html></html>", "not a safetensors file"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {file_of("{" + one, {1, 2}), "damaged header"},
      {file_of("{" + one + "," + one + "}", {1, 2}), "twice"},
      {file_of("{" + one + "," + entry("b", "[1]", "[4,8]") + "}", {1, 2}), "overlap"},
      {file_of("{" + entry("a", "[3]", "[0,8]") + "}", {1, 2}), "entry for \"a\""},
      {file_of("{" + entry("a", "[-2,-1]", "[0,8]") + "}", {1, 2}), "entry for \"a\""},
      {file_of("{" + entry("a", "[2.0]", "[0,8]") + "}", {1, 2}), "entry for \"a\""},
      {file_of("{" + entry("a", "[4294967296,4294967296]", "[0,0]") + "}", {}), "entry for \"a\""},
      {file_of("{\"a\":" + std::string(100000, '[') + "}", {}), "damaged header"},
      {file_of("{" + entry("a", "[1]", "[0,8]", "F64") + "}", {1, 2}), "F64"},
  };
  const ScratchFolder folder;
  for (const auto& damage : cases) {
    const auto file = folder.write("m.safetensors", damage.first);
    EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { open_safetensors(file)->read("a"); }),
                AllOf(HasSubstr(file.string()), HasSubstr(damage.second)));
  }
}

}  // namespace
}  // namespace kinevox
