#include "weights/zip.h"

#include <cstdint>

#include "base/byte_reader.h"

namespace kinevox {
namespace {

// The records' signatures.
constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kDirectoryEntry = "PK\1\2";
constexpr std::string_view kDirectoryEnd = "PK\5\6";

constexpr std::size_t kDirectoryEndBytes = 22;  // With no comment after it.

void expect(ByteReader& reader, std::string_view signature, const std::string& file) {
  if (reader.take(signature.size()) != signature) throw bad_model_file(file, "is cut short or damaged");
}

// A reader of what follows the signature of the record at `offset`.
ByteReader record_at(std::string_view archive, std::size_t offset, std::string_view signature,
                     const std::string& file) {
  ByteReader reader(archive, file);
  reader.take(offset);
  expect(reader, signature, file);
  return reader;
}

// The size comes from the directory, since PyTorch leaves it out of the local header.
std::string_view content_at(std::string_view archive, std::size_t offset, std::size_t size, const std::string& file) {
  ByteReader header = record_at(archive, offset, kLocalHeader, file);
  header.take(22);  // Version, flags, method, time, checksum and sizes.
  const int name_bytes = header.number<std::uint16_t>();
  header.take(name_bytes + header.number<std::uint16_t>());
  return header.take(size);
}

}  // namespace

ZipMembers read_zip(std::string_view archive, const std::string& file) {
  if (!archive.starts_with(kLocalHeader)) throw bad_model_file(file, "is damaged or is not a file from torch.save");
  ByteReader end = record_at(archive, archive.size() - kDirectoryEndBytes, kDirectoryEnd, file);
  end.take(6);  // Of disks.
  const int count = end.number<std::uint16_t>();
  end.take(4);  // The directory's size.
  ByteReader directory(archive, file);
  directory.take(end.number<std::uint32_t>());

  ZipMembers members;
  for (int index = 0; index < count; ++index) {
    expect(directory, kDirectoryEntry, file);
    directory.take(6);  // Versions and flags.
    if (directory.number<std::uint16_t>() != 0) throw bad_model_file(file, "is compressed, as torch.save never does");
    directory.take(8);  // Time and checksum.
    const auto size = directory.number<std::uint32_t>();
    directory.take(4);  // The same, as nothing is compressed.
    const int name_bytes = directory.number<std::uint16_t>();
    const int extra_bytes = directory.number<std::uint16_t>();
    const int comment_bytes = directory.number<std::uint16_t>();
    directory.take(8);  // Disk and attributes.
    const auto offset = directory.number<std::uint32_t>();
    const std::string_view name = directory.take(name_bytes);
    directory.take(extra_bytes + comment_bytes);
    if (!members.emplace(name, content_at(archive, offset, size, file)).second) {
      throw bad_model_file(file, "is damaged (two of its members have one name)");
    }
  }
  return members;
}

}  // namespace kinevox
