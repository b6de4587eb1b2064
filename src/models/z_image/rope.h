// Where Z-Image's tokens are, and the angles that tell attention so.
#pragma once

#include <array>
#include <vector>

#include "models/z_image/config.h"
#include "tensor/transformer.h"

namespace kinevox::z_image {

// A place along the caption, a row and a column.
using Position = std::array<int, 3>;

// The caption and the picture are each made up to a multiple of 32 tokens, with a learned one.
int padded_length(std::int64_t tokens);
Tensor pad_tokens(const Tensor& tokens, const Tensor& filler);

// Both are of the padded tokens, and `caption_length` is padded too.
std::vector<Position> caption_positions(int caption_length);
std::vector<Position> picture_positions(int rows, int columns, int caption_length);

// For queries or keys as [tokens · heads, head_dim], since each head has a norm of its own.
Rotation rotation_at(const std::vector<Position>& positions, const TransformerConfig& c, DType dtype, Device device);

// The model turns neighbours together, and norm_and_rotate a head's halves. So the rows of what makes queries and keys
// are reordered, both alike, which leaves their products as they were.
Tensor pairs_to_halves(const Tensor& weight, int head_dim);

}  // namespace kinevox::z_image
