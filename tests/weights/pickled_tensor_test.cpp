#include "weights/pickled_tensor.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// From tests/reference/pickled_tensor.py.
std::string fixture(int protocol) {
  return read_file("tests/fixtures/pickles/protocol-" + std::to_string(protocol) + ".pickle");
}

std::string refusal(std::string_view bytes) {
  return error_from(ErrorCode::bad_model, [&] { first_pickled_tensor(bytes, "it"); });
}

TEST(PickledTensor, IsReadInEachProtocol) {
  for (const int protocol : {2, 4, 5}) {
    const Tensor tensor = first_pickled_tensor(fixture(protocol), "it");
    EXPECT_THAT(tensor.shape(), ElementsAre(1, 3, 4));
    EXPECT_THAT(to_floats(cast(tensor, DType::f32)), ElementsAre(-2, 1, 4, 7, -1, 2, 5, 8, 0, 3, 6, 9));
  }
}

TEST(PickledTensor, AnythingElseIsRefused) {
  EXPECT_THAT(refusal("\x80\4]."), HasSubstr("does not begin with a tensor"));
  EXPECT_THAT(refusal("\x80\4]\x94q\1h\1a."), HasSubstr("does not begin with a tensor"));  // It holds itself.
  EXPECT_THAT(refusal("\x80\4\x8C\5torch\x8C\4load\x93."), HasSubstr("names torch.load,"));
  EXPECT_THAT(refusal(std::string(2'000'000, 'N')), HasSubstr("damaged pickle"));
}

TEST(PickledTensor, ReadsOrRefusesEveryDamagedByte) {
  for (const int protocol : {2, 4}) {
    const std::string whole = fixture(protocol);
    for (std::size_t at = 0; at < whole.size(); ++at) {
      refusal(whole.substr(0, at));
      std::string bytes = whole;
      ++bytes[at];
      try {
        EXPECT_EQ(first_pickled_tensor(bytes, "it").shape().size(), 3U);
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::bad_model);
      }
    }
  }
}

}  // namespace
}  // namespace kinevox
