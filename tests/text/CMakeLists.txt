find_package(Iconv REQUIRED)

kinevox_test(text
  SOURCES bpe_test.cpp encoding_test.cpp incoming_test.cpp phonemizer_test.cpp sentences_test.cpp spoken_test.cpp
          faults_test.cpp
  LIBRARIES kinevox_text Iconv::Iconv)

kinevox_test(gemma_tokenizer
  SOURCES gemma_tokenizer_test.cpp
  LIBRARIES kinevox_text kinevox_gemma kinevox_test_parity nlohmann_json::nlohmann_json)
