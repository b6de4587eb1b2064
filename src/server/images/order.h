// From OpenAI's fields to a request for images. Each field is honoured or refused.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "request/image.h"
#include "server/http/routes.h"
#include "server/openai_body.h"

namespace kinevox::images {

enum class Verb { generation, edit };

struct Order {
  ImageRequest request;  // Of the first image. Each of the others has the next seed.
  int count = 1;
  bool as_url = false;
  bool stream = false;
  std::string quality;  // low, medium or high.
  std::optional<std::string> user;
  FieldNames names;
};

Order read_order(OpenAiBody& body, Verb verb, const ModelPolicy& policy);

std::vector<http::Content> body_of(Verb verb);

}  // namespace kinevox::images
