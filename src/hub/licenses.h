// The terms under which models are published.
#pragma once

#include <string>
#include <string_view>

#include "hub/catalog.h"

namespace kinevox {

struct License {
  std::string name;
  std::string url;   // Where to read it.
  std::string note;  // What a user should know of it, in whole sentences. May be empty.
};

// Of a listed model. One that is not in the catalog, as a served folder with no repository, has that of its family.
License license_of(ModelKind kind, std::string_view repository);

// What a user agrees to by downloading a part of a video or image model from `repository`, in whole sentences.
std::string terms_of(std::string_view repository);

}  // namespace kinevox
