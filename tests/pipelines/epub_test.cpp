#include <gmock/gmock.h>
#include <zip.h>

#include <map>

#include "base/files.h"
#include "book_lines.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Files = std::map<std::string, std::string>;

std::string page(const std::string& body, const std::string& doctype = "") {
  return R"(<?xml version="1.0"?>)" + doctype +
         R"(<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops">)"
         "<head><title>Head</title><style>p {}</style></head><body>" +
         body + "</body></html>";
}

// Its pages are a.xhtml and "text/b é.xhtml", which the spine has in the other order than the manifest and the archive.
Files epub(const std::string& first, const std::string& second = page("")) {
  return {
      {"META-INF/container.xml", R"(<container><rootfiles><rootfile full-path="O/p.opf"/></rootfiles></container>)"},
      {"O/p.opf", R"(<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">
             <metadata><dc:title>Tom &amp; Zoë</dc:title><dc:creator>Ann</dc:creator><dc:creator id="t">Bob</dc:creator>
               <meta refines="#t" property="role">trl</meta></metadata>
             <manifest><item id="a" href="a.xhtml"/><item id="b" href="text/b%20%C3%A9.xhtml"/><item id="x" href="x"/>
               <item id="n" href="text/nav.xhtml" properties="nav"/>
               <item id="c" href="toc.ncx" media-type="application/x-dtbncx+xml"/></manifest>
             <spine><itemref idref="n"/><itemref idref="b"/><itemref idref="x" linear="no"/><itemref idref="a"/></spine>
           </package>)"},
      {"O/a.xhtml", second},
      {"O/text/b é.xhtml", first}};
}

class Epub : public testing::Test {
 protected:
  std::filesystem::path pack(const Files& files, const char* password = nullptr) {
    std::filesystem::path path = folder.path() / "book";
    zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, bytes] : files) {
      const auto index =
          zip_file_add(archive, name.c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0);
      zip_set_file_compression(archive, index, ZIP_CM_DEFLATE, 1);
      if (password != nullptr) zip_file_set_encryption(archive, index, ZIP_EM_AES_128, password);
    }
    EXPECT_EQ(zip_close(archive), 0);
    return path;
  }

  static Book read(const std::filesystem::path& file) {
    return read_in_english({.file = file, .format = BookFormat::epub});
  }
  std::vector<std::string> lines_of(const std::string& first) { return each(read(pack(epub(first))), &BookLine::text); }
  static std::string refusal_of(const std::filesystem::path& file, ErrorCode code = ErrorCode::invalid_request) {
    return error_from(code, [&] { read(file); });
  }

  ScratchFolder folder;
};

TEST_F(Epub, OfVersion3FollowsItsSpineAndNavigation) {
  Files files = epub(page("<h1>I</h1><p>First.</p><p id='two'>Second.</p>"), page("<p>Third.</p><p id='s'>Deep.</p>"));
  files["O/text/nav.xhtml"] = page(R"(<nav epub:type="landmarks"><a href="../a.xhtml">Wrong</a></nav>
    <nav epub:type="toc"><ol><li><a href="b%20é.xhtml">The <i>Start</i></a><ol><li><a href="b%20é.xhtml#two">Middle</a>
    <ol><li><a href="../a.xhtml#s">Too deep</a></li></ol></li></ol></li><li><a href="../a.xhtml#gone">End</a></li></ol></nav>)");
  const Book book = read(pack(files));
  EXPECT_EQ(book.title + "/" + book.author, "Tom & Zoë/Ann");
  EXPECT_THAT(each(book, &BookLine::spoken), ElementsAre("One.", "First.", "Second.", "Third.", "Deep."));
  EXPECT_THAT(contents_of(book), ElementsAre("0 The Start", "2 Middle", "3 End"));
  EXPECT_THAT(book.warnings, ElementsAre(HasSubstr("not read")));
}

TEST_F(Epub, OfVersion2HasTheChaptersOfItsNcxOrElseOfItsHeadings) {
  Files files = epub(page("<h2>A</h2><p>First.</p>"), page("<h2><a name='x'/>B</h2><p>Second.</p>"));
  EXPECT_THAT(contents_of(read(pack(files))), ElementsAre("0 A", "2 B"));
  files["O/toc.ncx"] = R"(<ncx><navMap><navPoint><navLabel><text>Two</text></navLabel><content src="a.xhtml#x"/>
    </navPoint></navMap></ncx>)";
  EXPECT_THAT(contents_of(read(pack(files))), ElementsAre("0 Tom & Zoë", "2 Two"));
}

TEST_F(Epub, LeavesOutNotesAndPageNumbers) {
  EXPECT_THAT(
      lines_of(page(R"(<p>It was<a epub:type="noteref" href="#n">1</a> da<span epub:type="pagebreak">12</span>rk.
    Very<sup><a href="#n">2</a></sup> dark<a href="#n">[3]</a><span class="x pagenum">[Pg 13]</span>.</p>
    <aside epub:type="footnote" id="n"><p>A note.</p></aside><div role="doc-endnotes">More.</div><p hidden="">No.</p>
    <p class="pagebreak">See <a href="a.xhtml">this</a>.</p><p><ruby>漢<rt>かん</rt></ruby>字。</p>)")),
      ElementsAre("It was dark.", "Very dark.", "See this.", "漢字。"));
}

TEST_F(Epub, KeepsWordsWholeAndApart) {
  EXPECT_THAT(
      lines_of(page("<p><span>O</span>nce u&#173;pon<br/>a\n  time</p><ul><li>x <b>&lt;b&gt;</b></li><li>y</li></ul>"
                    "<table><tr><td><p>Ann</p></td><td>3</td></tr><tr><td>Bob</td><td>4</td></tr></table>")),
      ElementsAre("Once upon a time", "x <b>", "y", "Ann, 3", "Bob, 4"));
}

TEST_F(Epub, ReadsPagesAsPeopleSaveThem) {
  const std::string doctype = R"(<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.1//EN" "xhtml11.dtd">)";
  const std::string wide = "<html><body><p>Caf\xE9 noir.</p></body></html>";
  std::string utf16 = "\xFF\xFE";
  for (const char c : wide) utf16 += {c, '\0'};
  for (const std::string& saved :
       {page("<p>Caf&eacute;&nbsp;noir.</p>", doctype), page("<p>Caf&eacute;&nbsp;noir.</p>"),
        "\xEF\xBB\xBF" + page("<P>Café<br>noir."), utf16, R"(<?xml version="1.0" encoding="ISO-8859-1"?>)" + wide}) {
    EXPECT_THAT(lines_of(saved), ElementsAre("Café noir.")) << saved;
  }
}

TEST_F(Epub, ExpandsNoEntityThatIsAFileOrHoldsOthers) {
  const std::string doctype = "<!DOCTYPE html [<!ENTITY a 'Ann'><!ENTITY b '&a;&a;'><!ENTITY c SYSTEM '" +
                              folder.write("other.txt", "Other").string() + "'>]>";
  EXPECT_THAT(lines_of(page("<p>&a; &b; &c; ran.</p>", doctype)), ElementsAre("Ann ran."));
}

TEST_F(Epub, IsRefusedIfLockedButNotForItsFonts) {
  const auto encrypting = [](const std::string& name) {
    Files files = epub(page("<p>Free.</p>"));
    files["META-INF/encryption.xml"] =
        "<encryption><EncryptedData><CipherReference URI='" + name + "'/></EncryptedData></encryption>";
    return files;
  };
  EXPECT_EQ(read(pack(encrypting("O/font.otf"))).lines.size(), 1);
  EXPECT_THAT(refusal_of(pack(encrypting("O/a.xhtml"))), HasSubstr("DRM"));
  EXPECT_THAT(refusal_of(pack(epub(page("Hi.")), "word")), HasSubstr("password"));
  Files undeclared = epub("\x8F\x01\xD3\x77");
  undeclared["rights.xml"] = "<rights/>";
  EXPECT_THAT(refusal_of(pack(undeclared)), HasSubstr("DRM"));
}

TEST_F(Epub, IsRefusedIfDamagedOrTooLarge) {
  Files files = epub(page("Hi."));
  EXPECT_THAT(refusal_of(folder.write("cut", read_file(pack(files)).substr(0, 300))), HasSubstr("cut short"));
  files.erase("O/a.xhtml");
  EXPECT_THAT(refusal_of(pack(files)), HasSubstr("lacks O/a.xhtml"));
  EXPECT_THAT(refusal_of(pack({{"word/document.xml", "<a/>"}})), HasSubstr("not an EPUB"));
  std::string deep;
  for (int i = 0; i < 5000; ++i) deep += "<div>x";
  EXPECT_THAT(refusal_of(pack(epub(page(deep)))), HasSubstr("cannot be read"));
  EXPECT_THAT(refusal_of(pack(epub(std::string(17 << 20, ' '))), ErrorCode::too_large), HasSubstr("over 16 MiB"));
  const std::string half = page("<p>" + std::string(9 << 20, 'a') + "</p>");
  EXPECT_THAT(refusal_of(pack(epub(half, half)), ErrorCode::too_large), HasSubstr("16 MiB of text"));
}

}  // namespace
}  // namespace kinevox
