find_package(Iconv REQUIRED)

# The command line links this part alone, so that it starts without ICU and espeak-ng.
kinevox_library(text_encoding SOURCES encoding.cpp script.cpp utf16_guess.cpp utf8.cpp
  PUBLIC kinevox_base PRIVATE Iconv::Iconv)

pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-i18n icu-uc)
pkg_check_modules(ESPEAK REQUIRED IMPORTED_TARGET espeak-ng)
kinevox_library(text
  SOURCES bpe.cpp english.cpp espeak.cpp paragraphs.cpp phonemizer.cpp regex.cpp sentences.cpp unicode.cpp
          vocabulary.cpp merges.cpp tokenizer_json.cpp gemma_tokenizer.cpp
  PUBLIC kinevox_text_encoding
  PRIVATE PkgConfig::ICU PkgConfig::ESPEAK)
