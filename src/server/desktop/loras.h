// The LoRAs in the application's models folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "server/desktop/wire.h"

namespace kinevox::desktop {

struct ModelFile {
  std::filesystem::path path;
  std::int64_t bytes = 0;
  bool lora = false;
  bool ic_lora = false;  // Then it is a LoRA too.
};

// Every safetensors file, in order, but for unfinished downloads.
std::vector<ModelFile> scan(const std::filesystem::path& models_folder);

// `ref` is a path from the root or from the folder. Unless it leads to a file inside the folder, it is a 400.
std::filesystem::path find_lora(const std::filesystem::path& models_folder, const std::filesystem::path& ref);

// A LoRA of the library, with those of its variants that are on disk.
struct LibraryItem {
  Json entry;                                // As the client takes it.
  std::vector<std::filesystem::path> files;  // Of each variant.
};

// What the application's own catalog says of each, such as its trigger, is read in place if that catalog is at hand.
std::vector<LibraryItem> library(const std::filesystem::path& models_folder, bool ic_loras);

// A 404 with `code` if it is not on disk.
LibraryItem library_item(const std::filesystem::path& models_folder, bool ic_lora, const std::string& id,
                         const char* code);

}  // namespace kinevox::desktop
