pkg_check_modules(LIBXML2 REQUIRED IMPORTED_TARGET libxml-2.0)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
kinevox_library(documents
  SOURCES archive.cpp epub.cpp headings.cpp manuscript.cpp xhtml.cpp xml.cpp
  PUBLIC kinevox_request kinevox_text
  PRIVATE PkgConfig::LIBXML2 PkgConfig::LIBZIP)
