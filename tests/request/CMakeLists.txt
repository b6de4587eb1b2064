kinevox_test(request SOURCES messages_test.cpp speech_test.cpp video_test.cpp LIBRARIES kinevox_request)
