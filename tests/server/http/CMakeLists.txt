kinevox_test(http
  SOURCES client.cpp listener_test.cpp request_test.cpp response_test.cpp websocket_test.cpp
  LIBRARIES kinevox_http)
