#include "request/book_request.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/wording.h"
#include "request/checks.h"
#include "request/script_marks.h"

namespace kinevox {
namespace {

constexpr std::array<std::string_view, 4> kFormatNames = {"text", "markdown", "epub", "script"};

void check_source(const BookRequest& request) {
  if (!request.document) {
    if (request.text_format == BookFormat::epub) {
      throw refusal("text_format", "An EPUB is a file, and this is text.", "Give the file instead.");
    }
    return validate(request.speech);
  }
  if (!request.speech.text.empty()) throw refusal("document", "There is both a text and a document.", "Give one.");
  validate_options(request.speech);
}

void check_cast(const BookRequest& request) {
  if (request.cast.empty()) return;
  if (request.document || request.text_format.value_or(BookFormat::script) != BookFormat::script) {
    throw refusal("cast", "Only a script has speakers.", "Read the text as a script, or leave the cast out.");
  }
  if (request.cast.size() > kMaxRoles) {
    throw refusal("cast", fmt::format("The cast has more than {} speakers.", kMaxRoles), "Use fewer.");
  }
  std::set<std::string> speakers;
  for (const auto& [speaker, voice] : request.cast) {
    if (is_blank(speaker) || is_blank(voice)) throw refusal("cast", "A speaker or a voice is empty.", "Name both.");
    if (!speakers.insert(lower_case(speaker)).second) {
      throw refusal("cast", fmt::format("'{}' has two voices.", printable(speaker)), "Give one.");
    }
  }
}

void check_edits(const std::vector<LineEdit>& edits) {
  std::set<int> indexes;
  for (const LineEdit& edit : edits) {
    check_range("edits", std::optional(edit.round), 0, 1'000'000, " as the round");
    if (!indexes.insert(edit.index).second) {
      throw refusal("edits", fmt::format("Line {} is edited twice.", edit.index), "Give each line once.");
    }
    if (edit.text && (is_blank(*edit.text) || edit.text->size() > kMaxEditBytes)) {
      throw refusal("edits",
                    fmt::format("The text of line {} is empty, or longer than {} bytes.", edit.index, kMaxEditBytes),
                    "Give a sentence or two. For more, edit the whole text, whose other lines will be reused.");
    }
  }
}

}  // namespace

const char* field_needing_lines(const BookRequest& request) {
  if (request.document) return "document";
  // One pass reads Markdown too.
  if (request.text_format.value_or(BookFormat::markdown) != BookFormat::markdown) return "text_format";
  if (!request.cast.empty()) return "cast";
  if (request.verify == true) return "verify";
  if (request.verify_model) return "verify_model";
  if (request.takes) return "takes";
  if (!request.edits.empty()) return "edits";
  return request.lines == true ? "lines" : nullptr;
}

bool needs_lines(const BookRequest& request) {
  return field_needing_lines(request) != nullptr || (!request.lines && looks_like_script(request.speech.text));
}

void validate(const BookRequest& request) {
  check_source(request);
  check_cast(request);
  check_edits(request.edits);
  check_range("takes", request.takes, 1, kMaxTakes);
  if (request.verify_model && is_blank(*request.verify_model)) {
    throw refusal("verify_model", "The model's name is empty.", "Give one, or leave the option out.");
  }
  if (request.verify_model && request.verify == false) {
    throw refusal("verify_model", "This model would check the speech, and checking is turned off.", "Leave one out.");
  }
  if (const char* field = field_needing_lines(request); field != nullptr && request.lines == false) {
    throw refusal(field, "This is for speech that is made line by line, which is turned off.", "Leave one out.");
  }
}

BookFormat parse_book_format(std::string_view name) {
  const auto* found = std::ranges::find(kFormatNames, lower_case(name));
  if (found != kFormatNames.end()) return static_cast<BookFormat>(found - kFormatNames.begin());
  throw refusal("text_format", fmt::format("There is no format of text called '{}'.", printable(name)),
                "Use text, markdown, epub or script.");
}

std::string_view to_string(BookFormat format) { return kFormatNames.at(static_cast<std::size_t>(format)); }

std::optional<BookFormat> book_format_of(const std::filesystem::path& name) {
  const std::string extension = lower_case(name.extension().string());
  if (extension == ".epub") return BookFormat::epub;
  if (extension == ".md" || extension == ".markdown") return BookFormat::markdown;
  return std::nullopt;
}

}  // namespace kinevox
