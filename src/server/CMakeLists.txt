add_subdirectory(http)
add_subdirectory(studio)

find_package(OpenSSL REQUIRED)
pkg_check_modules(NATS REQUIRED IMPORTED_TARGET libnats>=3.4)
find_package(prometheus-cpp REQUIRED CONFIG)
find_package(ZLIB REQUIRED)

kinevox_library(server
  SOURCES base64.cpp inputs.cpp metrics.cpp openai_body.cpp presence.cpp runner.cpp server.cpp submission.cpp wire.cpp
          cluster/assignment.cpp cluster/broker.cpp cluster/connection.cpp cluster/dispatcher.cpp cluster/exchange.cpp
          cluster/messages.cpp cluster/node.cpp cluster/remote_run.cpp cluster/roster.cpp cluster/routes.cpp
          desktop/account.cpp desktop/checkpoints.cpp desktop/clips.cpp desktop/control.cpp desktop/dialect.cpp
          desktop/downloads.cpp desktop/edits.cpp desktop/fit.cpp desktop/generate.cpp desktop/images.cpp
          desktop/json_file.cpp desktop/launch.cpp desktop/lora_routes.cpp desktop/loras.cpp desktop/models.cpp
          desktop/offers.cpp desktop/policy.cpp desktop/preferences.cpp desktop/progress.cpp desktop/prompts.cpp
          desktop/settings.cpp desktop/slot.cpp desktop/status.cpp desktop/versions.cpp desktop/wire.cpp
          images/batch.cpp images/order.cpp images/routes.cpp
          native/files.cpp native/job_json.cpp native/job_schemas.cpp native/jobs.cpp native/models.cpp
          native/media.cpp native/queue.cpp native/secrets.cpp native/status.cpp
          speech/conversation.cpp speech/defaults.cpp speech/given.cpp speech/http_speech.cpp
          speech/listing.cpp speech/order.cpp speech/reference.cpp speech/slots.cpp speech/speaking.cpp speech/spool.cpp
          speech/stream_socket.cpp speech/voice_list.cpp speech/voice_sample.cpp
          line_shelf.cpp native/document.cpp native/line_json.cpp native/lines.cpp
          native/job_creation.cpp native/request_schemas.cpp
          transcriptions/routes.cpp
          videos/bodies.cpp videos/creation.cpp videos/routes.cpp videos/video_json.cpp
          voices/routes.cpp
  PUBLIC kinevox_http kinevox_jobs kinevox_queue
  PRIVATE kinevox_studio kinevox_text_encoding OpenSSL::Crypto PkgConfig::NATS prometheus-cpp::core ZLIB::ZLIB)

# Routes only join other parts together, and optimising their JSON is most of the time that they take to compile.
target_compile_options(kinevox_server PRIVATE -O0)
