kinevox_test(request
  SOURCES cloud_test.cpp fields_test.cpp image_test.cpp messages_test.cpp speech_test.cpp video_test.cpp video_window_test.cpp
          size_properties_test.cpp
  LIBRARIES kinevox_request)
kinevox_test(captions SOURCES captions_test.cpp LIBRARIES kinevox_request)
