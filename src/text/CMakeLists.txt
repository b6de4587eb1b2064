find_package(Iconv REQUIRED)

# The command line links this part alone, so that it starts without ICU and espeak-ng.
kinevox_library(text_encoding SOURCES encoding.cpp utf16_guess.cpp utf8.cpp PUBLIC kinevox_base PRIVATE Iconv::Iconv)
