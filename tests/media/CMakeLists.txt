kinevox_test(media SOURCES audio_decoder_test.cpp audio_encoder_test.cpp LIBRARIES kinevox_media)
