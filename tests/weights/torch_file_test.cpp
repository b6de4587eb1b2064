#include "weights/torch_file.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "support/scratch.h"
#include "weights/weights.h"

namespace kinevox {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

template <class T>
std::string raw(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string u16(std::size_t value) { return raw(static_cast<std::uint16_t>(value)); }
std::string u32(std::size_t value) { return raw(static_cast<std::uint32_t>(value)); }
std::string blank(std::size_t count) { return std::string(count, '\0'); }

std::string zip(const std::map<std::string, std::string>& members, int method = 0) {
  std::string body, directory;
  for (const auto& [name, content] : members) {
    directory += "PK\1\2" + blank(6) + u16(method) + blank(8) + u32(content.size()) + u32(content.size()) +
                 u16(name.size()) + blank(12) + u32(body.size()) + name;
    body.append("PK\3\4" + blank(22) + u16(name.size()) + u16(3)).append(name).append("pad").append(content);
  }
  return body + directory + "PK\5\6" + blank(6) + u16(members.size()) + u32(directory.size()) + u32(body.size()) +
         blank(2);
}

// Pieces of a pickle.
std::string text(const std::string& value) { return "X" + u32(value.size()) + value; }
std::string integer(int value) { return "J" + raw(value); }
std::string put(char key) { return "q"s + key; }
std::string get(char key) { return "h"s + key; }
std::string dict(const std::string& items) { return "}(" + items + "u"; }

std::string counts(const std::vector<int>& values) {
  std::string tuple = "(";
  for (const int value : values) tuple += integer(value);
  return tuple + "t";
}

struct View {
  std::vector<int> shape = {12};
  std::vector<int> strides = {1};
  int offset = 0;
  int elements = 12;
  std::string type = "FloatStorage";
  std::string key = "0";
};

std::string tensor(const View& view) {
  return "ctorch._utils\n_rebuild_tensor_v2\n((" + text("storage") + "ctorch\n" + view.type + "\n" + text(view.key) +
         text("cuda:0") + integer(view.elements) + "tQ" + integer(view.offset) + counts(view.shape) +
         counts(view.strides) + "\x89" + "ccollections\nOrderedDict\n)RtR";
}

// Storage 0 holds 0 to 11 as floats. Storage 1 holds 0x3C00 and 0x4000.
std::string archive(const std::string& value) {
  std::string floats;
  for (int i = 0; i < 12; ++i) floats += raw(static_cast<float>(i));
  return zip({{"Other/data.pkl", "\x80\2" + value + "."},
              {"Other/byteorder", "little"},
              {"Other/data/0", floats},
              {"Other/data/1", u16(0x3C00) + u16(0x4000)}});
}

// Built as the published voices are, with each member given three times and caches that have time before head.
std::string voice() {
  const std::string cache = "ctransformers.cache_utils\nDynamicCache\n)\x81" +
                            dict(text("_seen_tokens") + integer(3) + text("key_cache") + "](" +
                                 tensor({{1, 2, 3, 2}, {12, 2, 4, 1}}) + tensor({}) + "e") +
                            "b";
  const std::string members = text("last_hidden_state") + get(1) + text("past_key_values") + get(2);
  return archive(dict(text("lm") + "ctransformers.modeling_outputs\nBaseModelOutputWithPast\n(" +
                      tensor({{1, 2, 2}, {4, 2, 1}, 8}) + put(1) + cache + put(2) + "NNtR(" + members + "u" +
                      dict(members + text("attentions") + "N") + "b"));
}

class TorchFile : public testing::Test {
 protected:
  std::shared_ptr<const WeightSource> open(const std::string& bytes) const {
    std::filesystem::remove(folder_.path() / "v.pt");  // Overwriting a file can make the system flush it.
    return open_torch_file(folder_.write("v.pt", bytes));
  }

  std::string refusal(const std::string& bytes) const {
    return error_from(ErrorCode::bad_model, [&] { open(bytes); });
  }

  std::vector<float> values(const View& view) const {
    return to_floats(cast(open(archive(dict(text("x") + tensor(view))))->read("x"), DType::f32));
  }

 private:
  ScratchFolder folder_;
};

TEST_F(TorchFile, GivesAVoicesTensorsByName) {
  const auto source = open(voice());
  EXPECT_THAT(source->names(),
              ElementsAre("lm.last_hidden_state", "lm.past_key_values.key_cache.0", "lm.past_key_values.key_cache.1"));
  const Weights w = Weights(source, kHost) / "lm";
  EXPECT_THAT(to_floats(w.tensor("last_hidden_state", {1, 2, 2})), ElementsAre(8, 9, 10, 11));
  EXPECT_THAT(to_floats(w.tensor("past_key_values.key_cache.0", {1, 2, 3, 2})),
              ElementsAre(0, 1, 4, 5, 8, 9, 2, 3, 6, 7, 10, 11));
}

TEST_F(TorchFile, ReadsEachLayoutAndType) {
  EXPECT_THAT(values({{3, 2}, {1, 6}, 3}), ElementsAre(3, 9, 4, 10, 5, 11));
  EXPECT_THAT(values({{2, 2}, {0, 1}}), ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(values({{}, {}, 11}), ElementsAre(11));
  EXPECT_THAT(values({{0, 50}, {50, 1}}), ElementsAre());
  EXPECT_THAT(values({{2}, {1}, 0, 2, "HalfStorage", "1"}), ElementsAre(1, 2));
  EXPECT_THAT(values({{2}, {1}, 0, 2, "BFloat16Storage", "1"}), ElementsAre(0.0078125, 2));
}

TEST_F(TorchFile, RefusesATensorThatDoesNotFitItsStorage) {
  constexpr int kHuge = 2'147'483'647;
  for (const View& view : std::vector<View>{{.offset = 1},
                                            {.offset = -1},
                                            {{}, {}, 12},
                                            {{13}},
                                            {{-1}},
                                            {{2}, {12}},
                                            {{2}, {-1}, 5},
                                            {{3, 4}, {4}},
                                            {{kHuge}, {0}},
                                            {{0, kHuge, kHuge, kHuge}, {1, kHuge, kHuge, kHuge}},
                                            {{13}, {1}, 0, 13},
                                            {.type = "HalfStorage"},
                                            {.key = "7"}}) {
    EXPECT_THAT(refusal(archive(dict(text("x") + tensor(view)))), HasSubstr("'x' does not fit its storage"));
  }
}

TEST_F(TorchFile, RefusesForeignGlobalsByName) {
  EXPECT_THAT(refusal(archive("cbuiltins\nprint\n" + text("hello") + "\x85R")), HasSubstr("names builtins.print,"));
  EXPECT_THAT(refusal(archive(tensor({.type = "LongStorage"}))), HasSubstr("names torch.LongStorage,"));
  EXPECT_THAT(refusal(archive("ca\x1B\nb\n")), HasSubstr("names a?.b,"));
  // The other ways to name one.
  EXPECT_THAT(refusal(archive(text("builtins") + text("print") + "\x93")), HasSubstr("names builtins.print,"));
  EXPECT_THAT(refusal(archive("(ibuiltins\nprint\n")), HasSubstr("opcode 0x69"));
}

TEST_F(TorchFile, RefusesAPickleThatMakesNoSense) {
  for (const std::string& pickle : {""s, "NN"s, "t"s, get(1), "N(\x85t"s, "}(Nu"s, "NNa"s, "N)R"s, "N}b"s, "NQ"s}) {
    EXPECT_THAT(refusal(archive(pickle)), HasSubstr("damaged pickle")) << pickle;
  }
  EXPECT_THAT(refusal(archive(dict("NN"))), HasSubstr("not a name"));
}

TEST_F(TorchFile, BoundsDepthSharingAndSize) {
  EXPECT_THAT(refusal(archive("]" + put(0) + get(0) + "a")), HasSubstr("nested too deeply"));
  EXPECT_THAT(refusal(archive("N" + std::string(200'000, '\x85'))), HasSubstr("nested too deeply"));
  std::string doubling = "N";
  for (int i = 0; i < 60; ++i) doubling += put(0) + get(0) + "\x86";
  EXPECT_THAT(refusal(archive(doubling)), HasSubstr("far more than a voice"));
  EXPECT_THAT(refusal(archive(text(blank(300'000)))), HasSubstr("far more than a voice"));
}

TEST_F(TorchFile, RefusesOtherFiles) {
  EXPECT_THAT(refusal("<html>"), HasSubstr("not a file from torch.save"));
  EXPECT_THAT(refusal(zip({{"a/b", "c"}})), HasSubstr("not a file from torch.save"));
  EXPECT_THAT(refusal(zip({{"a/data.pkl", "N."}}, /*method=*/8)), HasSubstr("compressed"));
  EXPECT_THAT(refusal(zip({{"a/data.pkl", "N."}, {"a/byteorder", "big"}})), HasSubstr("little-endian"));
  EXPECT_THAT(error_from(ErrorCode::bad_model, [] { open_torch_file("absent.pt"); }), HasSubstr("is missing"));
}

TEST_F(TorchFile, RefusesEveryTruncation) {
  const std::string whole = voice();
  for (std::size_t size = 0; size < whole.size(); ++size) refusal(whole.substr(0, size));
  const std::string pickle = dict(text("x") + tensor({}));
  for (std::size_t size = 0; size <= pickle.size(); ++size) refusal(zip({{"a/data.pkl", pickle.substr(0, size)}}));
}

TEST_F(TorchFile, ReadsOrRefusesEveryMutation) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::string whole = voice();
  int refused = 0;
  constexpr int kTrials = 3000;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::string bytes = whole;
    for (int i = 0; i <= trial % 3; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      const auto source = open(bytes);
      for (const std::string& name : source->names()) EXPECT_EQ(source->read(name).shape(), source->shape(name));
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::bad_model);
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kTrials);
}

}  // namespace
}  // namespace kinevox
