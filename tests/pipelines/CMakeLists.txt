kinevox_test(pipelines
  SOURCES piper_test.cpp qwen3_tts_test.cpp vibevoice_test.cpp
  LIBRARIES kinevox_pipelines kinevox_media kinevox_test_parity)

kinevox_test(ltx_repack
  SOURCES ltx_repack_test.cpp
  LIBRARIES kinevox_ltx_pipeline kinevox_ltx kinevox_ltx_text kinevox_test_parity)

kinevox_test(ltx_enhancer
  SOURCES ltx_enhancer_test.cpp
  LIBRARIES kinevox_ltx_enhancer_chat kinevox_test_parity)

kinevox_test(z_image_pipeline
  SOURCES z_image_test.cpp
  LIBRARIES kinevox_z_image_pipeline kinevox_media kinevox_test_parity)

kinevox_test(ltx_seams SOURCES ltx_seams_test.cpp LIBRARIES kinevox_ltx_seams)

pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
kinevox_test(book_reading SOURCES book_test.cpp epub_test.cpp LIBRARIES kinevox_book_pipeline PkgConfig::LIBZIP)
