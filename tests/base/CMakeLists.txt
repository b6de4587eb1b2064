kinevox_test(base
  SOURCES channel_test.cpp config_test.cpp files_test.cpp held_file_test.cpp numbers_test.cpp output_file_test.cpp
          platform_test.cpp process_test.cpp random_test.cpp
  LIBRARIES kinevox_base)
if(LINUX)
  target_sources(base-tests PRIVATE linux_memory_test.cpp)
endif()

if(NOT KINEVOX_CORE_ONLY)
  kinevox_test(log SOURCES log_test.cpp LIBRARIES kinevox_log)
endif()
