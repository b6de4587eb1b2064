#pragma once

#include <nlohmann/json_fwd.hpp>

#include "jobs/book/service.h"

namespace kinevox {

// That of speech, with the chapters, the counts of lines and those that are flagged.
nlohmann::ordered_json report_of(const BookRequest& request, const BookResult& result, double total);

}  // namespace kinevox
