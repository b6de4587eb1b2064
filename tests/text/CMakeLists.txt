find_package(Iconv REQUIRED)

kinevox_test(text
  SOURCES bpe_test.cpp encoding_test.cpp phonemizer_test.cpp sentences_test.cpp
  LIBRARIES kinevox_text Iconv::Iconv)
