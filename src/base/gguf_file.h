// A GGUF file, mapped, with its whole header checked. Whatever is wrong with it is a bad_model error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/gguf_types.h"

namespace kinevox {

class ByteReader;

// By its name.
bool is_gguf(const std::filesystem::path& file);

class GgufFile {
 public:
  struct Entry {
    const GgufLayout* layout;
    std::vector<std::int64_t> shape;  // As PyTorch has it, and before any reshaping that ComfyUI-GGUF has noted.
    std::span<const std::byte> bytes;
  };

  explicit GgufFile(const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  const std::shared_ptr<const MappedFile>& mapping() const { return mapping_; }
  const std::map<std::string, Entry>& tensors() const { return tensors_; }

  // The quantised type that holds the most weights, such as "Q4_K". Empty if there is none.
  std::string_view main_type() const;

  // Of the metadata. A key that is absent or of another kind gives nothing.
  std::optional<std::string> text(const std::string& key) const;
  std::optional<double> number(const std::string& key) const;
  std::vector<std::string> texts(const std::string& key) const;
  std::vector<double> numbers(const std::string& key) const;

 private:
  struct Value {
    std::uint32_t type;  // Of its elements, if it is a list.
    bool is_list;
    std::uint64_t count;
    std::string_view bytes;
  };

  Value read_value(ByteReader& in) const;
  void read_tensors(ByteReader& in, std::uint64_t count);
  void restore_shape(const std::string& name, Entry& entry) const;

  std::string name_;
  std::shared_ptr<const MappedFile> mapping_;
  std::map<std::string, Value> metadata_;
  std::map<std::string, Entry> tensors_;
};

}  // namespace kinevox
