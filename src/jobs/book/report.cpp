#include "jobs/book/report.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "request/reports.h"

namespace kinevox {

using OrderedJson = nlohmann::ordered_json;

OrderedJson report_of(const BookRequest& request, const BookResult& result, double total) {
  const auto& [book, lines, times] = result.state;
  const auto or_null = [](const std::string& text) { return text.empty() ? OrderedJson() : OrderedJson(text); };
  const auto count = [&](const auto& test) { return std::ranges::count_if(lines, test); };
  OrderedJson report = report_of(request.speech, result.speech, total);
  report["title"] = or_null(book.title);
  report["chapters"] = OrderedJson::array();
  for (const auto& [title, first_line] : book.chapters) {
    report["chapters"].push_back({{"title", title}, {"start", to_millisecond(times.at(first_line).start)}});
  }
  report["lines"] = {{"total", lines.size()},
                     {"made", count([](const LineState& line) { return !line.reused; })},
                     {"reused", count([](const LineState& line) { return line.reused; })},
                     {"remade", count([](const LineState& line) { return line.takes > 1; })},
                     {"checked", count([](const LineState& line) { return line.status > LineStatus::made; })}};
  report["verify_model"] = or_null(result.verify_model.value_or(""));
  report["flagged"] = OrderedJson::array();
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].status != LineStatus::flagged) continue;
    report["flagged"].push_back({{"index", i},
                                 {"start", to_millisecond(times[i].start)},
                                 {"end", to_millisecond(times[i].end)},
                                 {"text", book.lines[i].text},
                                 {"heard", or_null(lines[i].heard)},
                                 {"problem", lines[i].problem}});
  }
  return report;
}

}  // namespace kinevox
