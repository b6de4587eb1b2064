find_package(Iconv REQUIRED)

# The command line links this part alone, so that it starts without ICU and espeak-ng.
kinevox_library(text_encoding SOURCES encoding.cpp script.cpp utf16_guess.cpp utf8.cpp
  PUBLIC kinevox_base PRIVATE Iconv::Iconv)

pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-i18n icu-uc)
pkg_check_modules(ESPEAK REQUIRED IMPORTED_TARGET espeak-ng)
pkg_check_modules(MD4C REQUIRED IMPORTED_TARGET md4c)
kinevox_library(text
  SOURCES bpe.cpp english.cpp espeak.cpp paragraphs.cpp phonemizer.cpp regex.cpp sentences.cpp unicode.cpp
          vocabulary.cpp merges.cpp tokenizer_json.cpp gemma_tokenizer.cpp gguf_tokenizer.cpp
          abbreviations.cpp blocks.cpp cleaner.cpp emoji.cpp fragments.cpp html.cpp incoming.cpp inline_markup.cpp
          language.cpp links.cpp spoken.cpp
          english_amounts.cpp english_dates.cpp english_numbers.cpp english_units.cpp number_words.cpp numbers.cpp
          alignment.cpp faults.cpp sounds.cpp word_times.cpp words.cpp
  PUBLIC kinevox_text_encoding
  PRIVATE PkgConfig::ICU PkgConfig::ESPEAK PkgConfig::MD4C)

add_subdirectory(documents)
