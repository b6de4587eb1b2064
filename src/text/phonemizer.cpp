#include "text/phonemizer.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "base/config.h"
#include "base/error.h"
#include "base/files.h"
#include "text/english.h"
#include "text/espeak.h"
#include "text/paragraphs.h"
#include "text/regex.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

using Phonemes = std::vector<std::string>;

constexpr std::size_t kSentenceLimit = 400;

// Holds the place of a `[[ ]]` block while the text around it is expanded and split.
constexpr std::string_view kBlock = "\uFFFC";

Error unsupported_voice(const std::filesystem::path& file, std::string_view need) {
  return Error({.code = ErrorCode::invalid_request,
                .field = "voice",
                .cause = fmt::format("The voice of {} needs {}, which Kinevox does not have.", file.string(), need),
                .remedy = "Choose a voice whose phonemes come from espeak-ng alone, or use Qwen3-TTS."});
}

std::vector<Phonemes> read_clusters(const std::string& json, const Config& described) {
  if (!described.exists()) return {};
  const nlohmann::json listed = nlohmann::json::parse(json).at("vowel_clusters");
  if (listed.empty()) return {};
  try {
    auto clusters = listed.get<std::vector<Phonemes>>();
    std::erase_if(clusters, [](const Phonemes& cluster) { return cluster.size() < 2; });
    std::ranges::sort(clusters, std::greater(), &Phonemes::size);
    return clusters;
  } catch (const nlohmann::json::type_error&) {
    throw described.unfit("which is not a list of lists of phonemes");
  }
}

Phonemes code_points(std::string_view text) {
  Phonemes points;
  while (!text.empty()) append_utf8(points.emplace_back(), take_utf8(text));
  return points;
}

Phonemes merge_clusters(const Phonemes& phonemes, const std::vector<Phonemes>& clusters) {
  Phonemes merged;
  for (auto next = phonemes.begin(); next != phonemes.end();) {
    const auto cluster = std::ranges::find_if(clusters, [&](const Phonemes& candidate) {
      return std::mismatch(candidate.begin(), candidate.end(), next, phonemes.end()).first == candidate.end();
    });
    const auto end = next + (cluster == clusters.end() ? 1 : std::ssize(*cluster));
    for (merged.emplace_back(); next != end; ++next) merged.back() += *next;
  }
  return merged;
}

// Where the first utterance of `phonemes` ends: after a word, if they are too many for one.
std::size_t utterance_size(std::span<const std::string> phonemes) {
  if (phonemes.size() <= Phonemizer::kMaxPhonemes) return phonemes.size();
  const std::size_t room = std::min(Phonemizer::kMaxPhonemes, 2 * phonemes.size() / 3);
  for (std::size_t size = room; size > room / 2; --size) {
    if (phonemes[size - 1] == " ") return size;
  }
  return room;
}

// "[[Main Page]]" in someone's notes. Phonemes have a space inside the brackets, or a letter that ASCII lacks.
bool is_wiki_link(std::string_view inside) {
  return !inside.empty() && inside.front() != ' ' &&
         std::ranges::all_of(inside, [](unsigned char c) { return c < 0x80; });
}

}  // namespace

Phonemizer::Phonemizer(const std::filesystem::path& voice_config) {
  const Config config = Config::load(voice_config);
  const auto type = config["phoneme_type"].value_or<std::string>("espeak");
  if (type == "espeak") {
    espeak_voice_ = config["espeak"]["voice"].as<std::string>();
    if (espeak_voice_.empty()) throw config["espeak"]["voice"].unfit("which names no language");
    if (espeak_voice_ == "ar") throw unsupported_voice(voice_config, "a model that restores Arabic's vowels");
  } else if (type != "text") {
    throw unsupported_voice(voice_config, fmt::format("a phonemiser of the type '{}'", type));
  }

  const Config map = config["phoneme_id_map"];
  for (const std::string& phoneme : map.keys()) ids_[phoneme] = map[phoneme].as<std::vector<int>>();
  for (const char* needed : {"^", "_", "$"}) {
    if (!ids_.contains(needed)) throw map[needed].unfit("");
  }
  clusters_ = read_clusters(read_file(voice_config), config["vowel_clusters"]);
}

std::vector<std::string> Phonemizer::read(std::string_view text,
                                          const std::function<void(const Utterance&)>& say) const {
  static const Regex block(R"(\[\[([^\[\]]*+)\]\]|\uFFFC)");
  const bool english = language_name(espeak_voice_) == "english";
  std::deque<std::string> blocks;
  std::string prepared;
  for (std::string& paragraph : unwrap_paragraphs(text)) {
    if (!espeak_voice_.empty()) {
      paragraph = block.replace(paragraph, [&](const Regex::Match& match) {
        if (is_wiki_link(match[1])) return std::string(match[1]);
        blocks.emplace_back(trim(match[1]));
        return std::string(kBlock);
      });
    }
    prepared.append(english ? expand_titles(paragraph) : paragraph).append("\n\n");
  }

  const std::vector<Passage> passages = split_sentences(prepared, kSentenceLimit);
  std::set<std::string> missing;
  for (std::size_t index = 0; index < passages.size(); ++index) {
    const Passage& passage = passages[index];
    std::vector<Phonemes> sentences =
        espeak_voice_.empty() ? std::vector<Phonemes>{letters_of(passage.text)} : phonemes_of(passage.text, blocks);
    for (Phonemes& sentence : sentences) {
      std::erase_if(sentence, [&](const std::string& phoneme) {
        if (ids_.contains(phoneme)) return false;
        missing.insert(phoneme);
        return true;
      });
      const Boundary end = &sentence == &sentences.back() ? passage.end : Boundary::sentence;
      for (std::span<const std::string> rest = sentence; !rest.empty();) {
        const auto part = rest.first(utterance_size(rest));
        rest = rest.subspan(part.size());
        if (std::ranges::none_of(part, has_words)) continue;
        say({.ids = ids_of(part),
             .end = rest.empty() ? end : Boundary::word,
             .fraction = (index + 1.0) / passages.size()});
      }
    }
  }
  return {missing.begin(), missing.end()};
}

// Such voices were trained in lower case, unless they list capitals.
Phonemes Phonemizer::letters_of(std::string_view text) const {
  Phonemes letters = code_points(to_nfd(text));
  for (std::string& letter : letters) {
    if (!ids_.contains(letter)) letter = to_lower(letter);
  }
  return letters;
}

// A block joins the sentence before it to the one after it.
std::vector<Phonemes> Phonemizer::phonemes_of(std::string_view text, std::deque<std::string>& blocks) const {
  std::vector<Phonemes> sentences(1);
  const auto append = [&](const Phonemes& more) {
    sentences.back().insert(sentences.back().end(), more.begin(), more.end());
  };
  while (true) {
    const std::string_view words = text.substr(0, text.find(kBlock));
    bool continues = true;
    for (const std::string& ipa : espeak_sentences(espeak_voice_, words)) {
      if (!std::exchange(continues, false)) sentences.emplace_back();
      append(merge_clusters(code_points(to_nfd(ipa)), clusters_));
    }
    if (words.size() == text.size()) return sentences;

    text.remove_prefix(words.size() + kBlock.size());
    if (words.ends_with(' ')) append({" "});
    append(code_points(blocks.front()));
    blocks.pop_front();
    if (text.starts_with(' ')) append({" "});
  }
}

std::vector<int> Phonemizer::ids_of(std::span<const std::string> phonemes) const {
  std::vector<int> ids;
  const auto append = [&](const std::string& phoneme) {
    const std::vector<int>& more = ids_.at(phoneme);
    ids.insert(ids.end(), more.begin(), more.end());
  };
  append("^");
  append("_");
  for (const std::string& phoneme : phonemes) {
    append(phoneme);
    append("_");
  }
  append("$");
  return ids;
}

}  // namespace kinevox
