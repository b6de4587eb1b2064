kinevox_test(media SOURCES audio_decoder_test.cpp audio_encoder_test.cpp LIBRARIES kinevox_media)
kinevox_test(book_joiner SOURCES book_joiner_test.cpp LIBRARIES kinevox_media_book)
kinevox_test(footage
  SOURCES backlog_test.cpp clip_encoder_test.cpp footage_kinds_test.cpp footage_test.cpp glimpse_test.cpp
  LIBRARIES kinevox_media)
kinevox_test(picture SOURCES picture_test.cpp LIBRARIES kinevox_media kinevox_test_parity)

pkg_check_modules(VIPS_CPP REQUIRED IMPORTED_TARGET vips-cpp)
kinevox_test(photo SOURCES photo_test.cpp LIBRARIES kinevox_media PkgConfig::VIPS_CPP)
