# The part of an installation that is made for its prefix: the command's link, the manual page and the service.

set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
set(packaging ${CMAKE_CURRENT_LIST_DIR}/../packaging)

file(MAKE_DIRECTORY "${prefix}/bin" "${prefix}/share/man/man1")
file(CREATE_LINK ../lib/kinevox/bin/kinevox "${prefix}/bin/kinevox" SYMBOLIC)
execute_process(COMMAND "${program}" --manual OUTPUT_FILE "${prefix}/share/man/man1/kinevox.1" COMMAND_ERROR_IS_FATAL ANY)

set(command "${CMAKE_INSTALL_PREFIX}/bin/kinevox")
if(CMAKE_HOST_APPLE)
  string(REPLACE "&" "&amp;" command "${command}")
  string(REPLACE "<" "&lt;" command "${command}")
  configure_file(${packaging}/kinevox.plist.in "${prefix}/share/kinevox/kinevox.plist" @ONLY)
else()
  string(REPLACE "%" "%%" command "${command}")
  configure_file(${packaging}/kinevox.service.in "${prefix}/share/systemd/user/kinevox.service" @ONLY)
endif()
