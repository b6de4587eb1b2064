kinevox_test(request SOURCES fields_test.cpp messages_test.cpp speech_test.cpp video_test.cpp LIBRARIES kinevox_request)
