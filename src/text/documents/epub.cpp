#include "text/documents/epub.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "request/checks.h"
#include "request/speech.h"
#include "text/documents/archive.h"
#include "text/documents/headings.h"
#include "text/documents/xhtml.h"
#include "text/scanner.h"

namespace kinevox {
namespace {

constexpr int kChapterDepth = 2;  // Of the table of contents: parts and chapters, or chapters and sections.

// Where a link leads.
struct Place {
  std::string file;
  std::string id;
};

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned byte = 0;
    const char* digits = text.data() + i + 1;
    const bool escape =
        text[i] == '%' && i + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += escape ? static_cast<char>(byte) : text[i];
    i += escape ? 2 : 0;
  }
  return decoded;
}

// `from` is the file that has the link. The result only ever names a member of the archive.
Place resolve(const std::string& from, std::string_view link) {
  const std::size_t hash = std::min(link.size(), link.find('#'));
  const std::filesystem::path target = percent_decoded(link.substr(0, hash));
  const std::filesystem::path file =
      hash == 0 ? std::filesystem::path(from) : std::filesystem::path(from).parent_path() / target;
  return {file.lexically_normal().relative_path().string(),
          percent_decoded(link.substr(std::min(link.size(), hash + 1)))};
}

int depth_of(const xmlNode& element, std::string_view name) {
  int depth = 0;
  for (const xmlNode* node = &element; node != nullptr; node = node->parent) depth += name_of(*node) == name ? 1 : 0;
  return depth;
}

class EpubReader {
 public:
  explicit EpubReader(const std::filesystem::path& file) : archive_(file) {}

  Document read(const std::function<void()>& advanced) && {
    read_package(find_package());
    refuse_locks();
    if (!nav_.empty() && archive_.has(nav_)) read_nav();
    if (chapters_.empty() && !ncx_.empty() && archive_.has(ncx_)) read_ncx();

    std::size_t room = kMaxTextBytes;
    for (const std::string& file : spine_) {
      Page page = read_page(parse_page(file), chapters_[file], room);
      if (file == contents_ && 2 * page.linked_bytes > page.text_bytes) continue;
      room -= page.text_bytes;
      left_out_ = left_out_ || page.had_notes;
      std::ranges::move(page.blocks, std::back_inserter(document_.blocks));
      advanced();
    }
    // A table of contents that has only "Start" tells less than the headings.
    const auto is_chapter = [](const Block& block) { return block.kind == Block::Kind::chapter; };
    const auto is_heading = [](const Block& block) { return block.kind == Block::Kind::heading; };
    const auto chapters = std::ranges::count_if(document_.blocks, is_chapter);
    if (chapters == 0 || (chapters == 1 && std::ranges::count_if(document_.blocks, is_heading) > 2)) {
      std::erase_if(document_.blocks, is_chapter);
      find_chapters(document_);
    }
    if (left_out_) document_.warnings.emplace_back("The book's notes, and pages outside its main text, are not read.");
    return std::move(document_);
  }

 private:
  XmlTree parse(const std::string& file) { return {archive_.read(file), file}; }

  // Some shops encrypt the pages and declare only the rights.
  XmlTree parse_page(const std::string& file) {
    const std::string bytes = archive_.read(file);
    if (archive_.has("META-INF/rights.xml") || archive_.has("rights.xml")) {
      if (bytes.find("html") == std::string::npos && !bytes.starts_with("\xFF\xFE")) throw locked_epub();
    }
    return {bytes, file};
  }

  std::string find_package() {
    const std::string file = "META-INF/container.xml";
    if (!archive_.has(file)) {
      throw refusal("document", "The file is a zip archive, but not an EPUB.", "Export it as EPUB or as plain text.");
    }
    const XmlTree container = parse(file);
    const std::vector<const xmlNode*> roots = find_all(container.root(), "rootfile");
    if (roots.empty()) throw damaged_epub("it names no package");
    return resolve("", attribute(*roots.front(), "full-path")).file;
  }

  void read_package(const std::string& file) {
    const XmlTree package = parse(file);
    read_names(package.root());
    std::map<std::string, std::string> pages;  // By id. Empty for what has no text to read.
    for (const xmlNode* item : find_all(package.root(), "item")) {
      const std::string target = resolve(file, attribute(*item, "href")).file, type = attribute(*item, "media-type");
      if (has_token(*item, "properties", "nav")) nav_ = target;
      if (type == "application/x-dtbncx+xml") ncx_ = target;
      pages[attribute(*item, "id")] = type.starts_with("image/") || target == nav_ ? "" : target;
    }
    std::set<std::string> seen;  // Or not to be read: a whole page of EPUB 2's notes.
    for (const xmlNode* reference : find_all(package.root(), "reference")) {
      const Place place = resolve(file, attribute(*reference, "href"));
      if (place.id.empty() && attribute(*reference, "type") == "notes") left_out_ = seen.insert(place.file).second;
      if (attribute(*reference, "type") == "toc") contents_ = place.file;
    }
    const std::vector<const xmlNode*> entries = find_all(package.root(), "itemref");
    if (entries.size() == 1) seen.clear();
    for (const xmlNode* entry : entries) {
      const auto page = pages.find(attribute(*entry, "idref"));
      if (page == pages.end()) throw damaged_epub(fmt::format("it lacks the page '{}'", attribute(*entry, "idref")));
      if (page->second.empty() || !seen.insert(page->second).second) continue;
      if (attribute(*entry, "linear") == "no") {
        left_out_ = true;
      } else {
        spine_.push_back(page->second);
      }
    }
  }

  void read_names(const xmlNode& package) {
    const std::vector<const xmlNode*> titles = find_all(package, "title");
    if (!titles.empty()) document_.title = label_of(*titles.front());
    std::map<std::string, std::string> roles;  // EPUB 3 gives them apart, by "#id".
    for (const xmlNode* meta : find_all(package, "meta")) {
      if (attribute(*meta, "property") == "role") roles.emplace(attribute(*meta, "refines"), label_of(*meta));
    }
    std::vector<std::string> authors;
    for (const xmlNode* creator : find_all(package, "creator")) {
      const std::string role = attribute(*creator, "role") + roles["#" + attribute(*creator, "id")];
      if (is_any(role, {"", "aut"}) && authors.size() < 16) authors.push_back(label_of(*creator));
    }
    document_.author = fmt::format("{}", fmt::join(authors, ", "));
  }

  // Books that are free to read scramble their fonts, and list those here too.
  void refuse_locks() {
    const std::string file = "META-INF/encryption.xml";
    if (!archive_.has(file)) return;
    const XmlTree encryption = parse(file);
    const std::set<std::string> pages(spine_.begin(), spine_.end());
    for (const xmlNode* cipher : find_all(encryption.root(), "cipherreference")) {
      if (pages.contains(resolve("", attribute(*cipher, "uri")).file)) throw locked_epub();
    }
  }

  void read_nav() {
    const XmlTree page = parse(nav_);
    for (const xmlNode* nav : find_all(page.root(), "nav")) {
      if (!has_token(*nav, "type", "toc") && !has_token(*nav, "role", "doc-toc")) continue;
      for (const xmlNode* link : find_all(*nav, "a")) {
        if (depth_of(*link, "li") <= kChapterDepth) add_chapter(resolve(nav_, attribute(*link, "href")), *link);
      }
      return;
    }
  }

  void read_ncx() {
    const XmlTree ncx = parse(ncx_);
    for (const xmlNode* point : find_all(ncx.root(), "navpoint")) {
      if (depth_of(*point, "navpoint") > kChapterDepth) continue;
      const std::vector<const xmlNode*> labels = find_all(*point, "navlabel"), links = find_all(*point, "content");
      if (!labels.empty() && !links.empty()) add_chapter(resolve(ncx_, attribute(*links[0], "src")), *labels[0]);
    }
  }

  void add_chapter(const Place& place, const xmlNode& label) { chapters_[place.file][place.id] = label_of(label); }

  Archive archive_;
  Document document_;
  std::vector<std::string> spine_;
  std::string nav_, ncx_;                                               // The contents of EPUB 3 and of EPUB 2.
  std::string contents_;                                                // The page on which EPUB 2 shows them.
  std::map<std::string, std::map<std::string, std::string>> chapters_;  // Titles, by file and id.
  bool left_out_ = false;
};

}  // namespace

Document read_epub(const std::filesystem::path& file, const std::function<void()>& advanced) {
  return EpubReader(file).read(advanced);
}

}  // namespace kinevox
