// As much of an ONNX file as it takes to find its weights. Nothing here can run a graph, and nothing is copied: every
// string points into the file's bytes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace kinevox::onnx {

// As the file describes it. Whether the parts agree is not checked.
struct Initializer {
  std::vector<std::int64_t> dims;
  bool is_float32 = false;
  bool is_external = false;
  std::string_view raw_data;  // Little-endian, and not aligned.
};

struct Node {
  std::string_view op;
  std::array<std::string_view, 3> inputs;  // The first three; empty where there are fewer.
  std::string_view output;                 // The first.
  std::int64_t stride = 1;                 // Of a convolution over one axis.
  std::int64_t dilation = 1;
  std::string_view value;  // Of a Constant: its tensor, still encoded.
};

struct Graph {
  std::unordered_map<std::string_view, Initializer> initializers;  // With the values of Constant nodes.
  std::vector<Node> nodes;                                         // Each comes after those whose outputs it takes.
};

// Keeps only the nodes whose operator is among `ops`. `file` names the content in a bad_model error.
Graph parse_graph(std::span<const std::byte> content, std::span<const std::string_view> ops, std::string_view file);

}  // namespace kinevox::onnx
