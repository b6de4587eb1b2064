# KINEVOX_SYSTEM names the files that hold this system's own calls.

if(LINUX)
  set(KINEVOX_SYSTEM linux)
elseif(APPLE)
  set(KINEVOX_SYSTEM macos)
  include(CheckCXXSymbolExists)
  check_cxx_symbol_exists(__cpp_lib_jthread version KINEVOX_HAS_JTHREAD)
  if(NOT KINEVOX_HAS_JTHREAD)
    unset(KINEVOX_HAS_JTHREAD CACHE)
    message(FATAL_ERROR "This compiler's library has no std::jthread. Install Xcode 26 or later, or its Command Line "
                        "Tools from Software Update.")
  endif()
else()
  message(FATAL_ERROR "Kinevox runs on Linux and macOS, and this is ${CMAKE_SYSTEM_NAME}.")
endif()
