kinevox_test(hub
  SOURCES choice_test.cpp formats_test.cpp models_test.cpp settings_test.cpp stop_test.cpp vibevoice_test.cpp video_test.cpp
  LIBRARIES kinevox_hub)
