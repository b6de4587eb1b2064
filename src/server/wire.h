// What the dialects' routes share: reading fields, OpenAI's way of paging a list, and pieces of schemas.
#pragma once

#include <nlohmann/json.hpp>
#include <vector>

#include "hub/catalog.h"
#include "jobs/page.h"
#include "request/audio_format.h"
#include "request/fields.h"
#include "server/http/routes.h"

namespace kinevox {

// Of a query, or of a form's text.
Fields fields_of(const http::Fields& values);

std::string_view media_type(AudioFormat format);

const char* family_name(ModelKind::Variant variant);

struct PageLimits {
  int usual = 20;
  int most = 100;
};

// after, limit and order.
std::vector<http::Parameter> page_parameters(PageLimits limits);
PageQuery read_page(Fields& query, PageLimits limits);

// {object: "list", data, first_id, last_id, has_more}. `show` makes an item's JSON.
template <class Item, class Show>
nlohmann::ordered_json page_json(const Page<Item>& page, const Show& show) {
  using Json = nlohmann::ordered_json;
  Json data = Json::array();
  for (const Item& item : page.items) data.push_back(show(item));
  return {{"object", "list"},
          {"data", std::move(data)},
          {"first_id", page.items.empty() ? Json() : Json(page.items.front().id)},
          {"last_id", page.items.empty() ? Json() : Json(page.items.back().id)},
          {"has_more", page.has_more}};
}

// The schema of that, for items of the named schema.
std::string page_schema(std::string_view item);

// The schema of an object that always has these properties, which are JSON text. The names in `sometimes` may be
// absent.
std::string record_schema(std::string_view properties, const std::vector<std::string>& sometimes = {});

template <class T>
nlohmann::ordered_json or_null(const std::optional<T>& value) {
  return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json();
}

}  // namespace kinevox
