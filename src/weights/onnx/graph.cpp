#include "weights/onnx/graph.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <utility>

#include "base/error.h"

namespace kinevox::onnx {
namespace {

using protozero::pbf_reader;

// The keys of fields, by their numbers in onnx.proto. A field of another wire type matches neither, and is skipped.
constexpr std::uint32_t number(std::uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::varint);
}
constexpr std::uint32_t bytes(std::uint32_t field) {
  return protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited);
}

constexpr std::uint32_t kIrVersion = 1, kGraph = 7;                                         // ModelProto
constexpr std::uint32_t kNode = 1, kInitializer = 5;                                        // GraphProto
constexpr std::uint32_t kInput = 1, kOutput = 2, kOpType = 4, kAttribute = 5;               // NodeProto
constexpr std::uint32_t kAttributeName = 1, kTensor = 5, kInts = 8;                         // AttributeProto
constexpr std::uint32_t kDims = 1, kDataType = 2, kName = 8, kRawData = 9, kLocation = 14;  // TensorProto

std::string_view text(pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

// Writers may pack a repeated integer into one field, or give each its own.
void append_ints(pbf_reader& message, std::vector<std::int64_t>& values) {
  if (message.wire_type() == protozero::pbf_wire_type::varint) return values.push_back(message.get_int64());
  for (const std::int64_t value : message.get_packed_int64()) values.push_back(value);
}

void parse_attribute(pbf_reader message, Node& node) {
  std::string_view name;
  std::vector<std::int64_t> ints;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(kAttributeName):
        name = text(message);
        break;
      case bytes(kTensor):
        node.value = text(message);
        break;
      case number(kInts):
      case bytes(kInts):
        append_ints(message, ints);
        break;
      default:
        message.skip();
    }
  }
  if (ints.empty()) return;
  if (name == "strides") node.stride = ints.front();
  if (name == "dilations") node.dilation = ints.front();
}

Node parse_node(pbf_reader message) {
  Node node;
  std::size_t inputs = 0;
  while (message.next()) {
    const std::uint32_t key = message.tag_and_type();
    if (key == bytes(kInput) && inputs < node.inputs.size()) {
      node.inputs[inputs++] = text(message);
    } else if (key == bytes(kOutput) && node.output.empty()) {
      node.output = text(message);
    } else if (key == bytes(kOpType)) {
      node.op = text(message);
    } else if (key == bytes(kAttribute)) {
      parse_attribute(message.get_message(), node);
    } else {
      message.skip();
    }
  }
  return node;
}

std::pair<std::string_view, Initializer> parse_initializer(pbf_reader message) {
  std::string_view name;
  Initializer tensor;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case number(kDims):
      case bytes(kDims):
        append_ints(message, tensor.dims);
        break;
      case number(kDataType):
        tensor.is_float32 = message.get_enum() == 1;
        break;
      case bytes(kName):
        name = text(message);
        break;
      case bytes(kRawData):
        tensor.raw_data = text(message);
        break;
      case number(kLocation):
        tensor.is_external = message.get_enum() == 1;
        break;
      default:
        message.skip();
    }
  }
  return {name, std::move(tensor)};
}

void add_graph(pbf_reader message, std::span<const std::string_view> ops, Graph& graph) {
  while (message.next()) {
    if (message.tag_and_type() == bytes(kNode)) {
      const Node node = parse_node(message.get_message());
      if (node.op == "Constant" && !node.value.empty()) {
        graph.initializers.emplace(node.output, parse_initializer({node.value.data(), node.value.size()}).second);
      }
      if (std::ranges::find(ops, node.op) != ops.end()) graph.nodes.push_back(node);
    } else if (message.tag_and_type() == bytes(kInitializer)) {
      graph.initializers.insert(parse_initializer(message.get_message()));
    } else {
      message.skip();
    }
  }
}

}  // namespace

Graph parse_graph(std::span<const std::byte> content, std::span<const std::string_view> ops, std::string_view file) {
  if (content.empty()) throw bad_model_file(file, "is empty");
  // The format has no signature, but writers put fields in order, and every model has a version.
  if (content.front() != std::byte{number(kIrVersion)}) throw bad_model_file(file, "is not an ONNX file");
  try {
    pbf_reader model(reinterpret_cast<const char*>(content.data()), content.size());
    if (!model.next(kGraph, protozero::pbf_wire_type::length_delimited)) throw bad_model_file(file, "is cut short");
    Graph graph;
    add_graph(model.get_message(), ops, graph);
    return graph;
  } catch (const protozero::end_of_buffer_exception&) {
    throw bad_model_file(file, "is cut short or damaged");
  } catch (const protozero::exception&) {
    throw bad_model_file(file, "is damaged");
  }
}

}  // namespace kinevox::onnx
