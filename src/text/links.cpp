#include "text/links.h"

#include "text/regex.h"

namespace kinevox {
namespace {

std::string say_marks(std::string_view address, const Language* language) {
  if (language == nullptr) return std::string(address);
  std::string said;
  for (const char c : address) {
    const std::string_view word = c == '.' ? language->dot : c == '@' ? language->at : c == '/' ? language->slash : "";
    if (word.empty()) {
      said += c;
    } else {
      said.append(" ").append(word).append(" ");
    }
  }
  return said;
}

std::string say_web_addresses(std::string_view text, const Language* language) {
  // The rest of an address takes in brackets only in pairs, and leaves the punctuation that follows it.
  static const Regex address(R"((?<![A-Za-z0-9@./-])(?i:(?:https?|ftp)://(?:[\w:%-]{1,64}@)?(?:www\.)?|www\.))"
                             R"(([A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,8})(:\d{1,5})?)"
                             R"(((?=[/?#])(?:[.,:;!?']{0,3}(?:[-A-Za-z0-9\p{sc=Latn}\p{sc=Cyrl}/#%\&*+=@_~$|])"
                             R"(|\([\w%,.-]{0,64}\)))*+)?)");
  static const Regex plain_path(R"(^((?:/[A-Za-z][a-z]{1,15}(?:-[a-z]{1,15})?){1,2})/?$)");
  return address.replace(text, [&](const Regex::Match& match) {
    std::string kept(match[1]);
    if (!match[3].empty()) plain_path.for_each(match[3], [&](const Regex::Match& path) { kept += path[1]; });
    return say_marks(kept, language);
  });
}

std::string say_mail_addresses(std::string_view text, const Language* language) {
  static const Regex address(R"((?<![A-Za-z0-9._%+-])(?:mailto:)?)"
                             R"(([A-Za-z0-9._%+-]{1,64}+@(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}))");
  return address.replace(text, [&](const Regex::Match& match) { return say_marks(match[1], language); });
}

}  // namespace

std::string say_links(std::string text, const Language* language) {
  if (text.find("://") != text.npos || text.find("www.") != text.npos) text = say_web_addresses(text, language);
  if (text.find('@') != text.npos) text = say_mail_addresses(text, language);
  return text;
}

}  // namespace kinevox
