find_package(Poco REQUIRED CONFIG COMPONENTS Net)

kinevox_library(http
  SOURCES access.cpp body.cpp connection.cpp exchange.cpp failure.cpp form.cpp frame.cpp head.cpp json_body.cpp
          listener.cpp multipart.cpp openapi.cpp port.cpp reply.cpp request.cpp response.cpp routes.cpp send_file.cpp
          stream.cpp syntax.cpp websocket.cpp
  PUBLIC kinevox_base
  PRIVATE kinevox_text_encoding Poco::Net)

# It runs once in a while, and takes several times as long to compile with optimisation.
set_source_files_properties(openapi.cpp PROPERTIES COMPILE_OPTIONS -O0)
