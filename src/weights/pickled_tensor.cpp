#include "weights/pickled_tensor.h"

#include <array>

#include "base/byte_reader.h"
#include "weights/torch_view.h"

namespace kinevox {
namespace {

using Kind = PickleValue::Kind;

constexpr std::string_view kLoadStorage = "torch.storage _load_from_bytes";
constexpr std::string_view kEncode = "_codecs encode";
constexpr std::array<std::string_view, 4> kGlobals = {kRebuildTensor, kLoadStorage, kEncode, "collections OrderedDict"};
constexpr std::array kStorageTypes = {kBFloat16Storage, kHalfStorage, kFloatStorage};
constexpr int kMostDepth = 8;

// The first argument of a call of `global`. Null if `value` is anything else.
const PickleValue* argument_of(const PickleValue& value, std::string_view global) {
  const bool is_call = value.kind == Kind::object && value.text == global && !value.arguments->items.empty();
  return is_call ? value.arguments->items.front() : nullptr;
}

// Protocol 2 has no bytes. It holds the text whose code points they are, and a call that encodes that.
std::optional<std::string> bytes_in(const PickleValue& value) {
  if (value.kind == Kind::bytes) return std::string(value.text);
  const PickleValue* text = argument_of(value, kEncode);
  if (text == nullptr || text->kind != Kind::text) return std::nullopt;
  std::string bytes;
  bytes.reserve(text->text.size());
  for (std::size_t i = 0; i < text->text.size(); ++i) {
    const unsigned char first = text->text[i];
    if (first >= 0x80 && ((first & 0xFE) != 0xC2 || ++i == text->text.size())) return std::nullopt;
    bytes += static_cast<char>(first < 0x80 ? first : first << 6 | (text->text[i] & 0x3F));
  }
  return bytes;
}

// `file` is five pickles (a magic number, a version, notes on the system, the storage's id and a list of its key), the
// count of elements, and the elements.
std::optional<Tensor> view_of(const PickleValue& arguments, std::string_view file, const std::string& name) {
  const auto skip = [&] { file.remove_prefix(Pickle(file, {}, name).size()); };
  for (int i = 0; i < 3; ++i) skip();
  const Pickle id(file, kStorageTypes, name);
  file.remove_prefix(id.size());
  skip();
  ByteReader(file, name).number<std::int64_t>();
  file.remove_prefix(sizeof(std::int64_t));
  const auto view = TorchView::parse(arguments, id.root(), [&](std::string_view /*key*/) { return file; });
  return view ? std::optional(view->contiguous()) : std::nullopt;
}

}  // namespace

Tensor first_pickled_tensor(std::string_view bytes, const std::string& name) {
  const Pickle pickle(bytes, kGlobals, name);
  const PickleValue* value = &pickle.root();
  for (int depth = 0; depth < kMostDepth; ++depth) {
    if ((value->kind == Kind::list || value->kind == Kind::tuple) && !value->items.empty())
      value = value->items.front();
  }
  const PickleValue* storage = argument_of(*value, kRebuildTensor);
  const PickleValue* content = storage != nullptr ? argument_of(*storage, kLoadStorage) : nullptr;
  const std::optional<std::string> file = content != nullptr ? bytes_in(*content) : std::nullopt;
  if (const std::optional<Tensor> tensor = file ? view_of(*value->arguments, *file, name) : std::nullopt)
    return *tensor;
  throw bad_model_file(name, "is damaged, or does not begin with a tensor");
}

}  // namespace kinevox
