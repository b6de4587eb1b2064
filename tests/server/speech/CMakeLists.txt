kinevox_test(speech_routes
  SOURCES parts_test.cpp
  LIBRARIES kinevox_server)
