add_subdirectory(http)

find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp REQUIRED CONFIG)

kinevox_library(server
  SOURCES base64.cpp inputs.cpp metrics.cpp presence.cpp runner.cpp server.cpp submission.cpp wire.cpp
          native/files.cpp native/job_json.cpp native/job_schemas.cpp native/jobs.cpp native/models.cpp
          native/status.cpp
          speech/conversation.cpp speech/defaults.cpp speech/given.cpp speech/http_speech.cpp
          speech/listing.cpp speech/order.cpp speech/reference.cpp speech/slots.cpp speech/speaking.cpp speech/spool.cpp
          speech/stream_socket.cpp speech/voice_list.cpp speech/voice_sample.cpp
          videos/creation.cpp videos/routes.cpp
          voices/routes.cpp
  PUBLIC kinevox_http kinevox_jobs kinevox_queue
  PRIVATE OpenSSL::Crypto prometheus-cpp::core)
set_source_files_properties(server.cpp native/status.cpp
  PROPERTIES COMPILE_DEFINITIONS KINEVOX_VERSION="${PROJECT_VERSION}")

# Routes only join other parts together, and optimising their JSON is most of the time that they take to compile.
target_compile_options(kinevox_server PRIVATE -O0)
