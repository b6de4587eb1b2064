// A request for a still image and its result: the same for the command line, a server and the worker.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "request/video.h"

namespace kinevox {

enum class ImageFormat { png, jpeg, webp };

// An unset option is one that the user did not give. Errors name a field as it is spelled here.
struct ImageRequest {
  std::string prompt;  // UTF-8.
  std::optional<std::string> model;
  std::optional<std::filesystem::path> image;  // To start from,
  std::optional<double> strength;              // and how far to leave it, up to 1.

  std::optional<Size> size;
  std::optional<Fraction> aspect;
  std::optional<int> steps;
  std::uint64_t seed = 0;

  ImageFormat format = ImageFormat::png;
  std::optional<int> quality;  // Of JPEG and WebP, from 1 to 100.
  bool metadata = true;        // Whether the file carries its recipe.

  std::optional<Device> device;
  std::string engine = "auto";
  std::optional<std::int64_t> memory_limit;  // Bytes, on the device that computes.

  bool operator==(const ImageRequest&) const = default;
};

// Z-Image-Turbo's files on this machine.
struct ImageModel {
  std::string name;              // For reports.
  std::filesystem::path folder;  // In diffusers' layout. Empty if it is not on disk.

  bool operator==(const ImageModel&) const = default;
};

struct PlannedImage {
  Size size;
  int steps = 0;
  VideoPlan plan;

  bool operator==(const PlannedImage&) const = default;
};

struct ImageResult {
  std::string model;
  PlannedImage planned;
  std::int64_t peak_memory_bytes = 0;  // Measured, on the device.
  VideoTimings timings;

  bool operator==(const ImageResult&) const = default;
};

}  // namespace kinevox
