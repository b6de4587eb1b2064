kinevox_library(sharing
  SOURCES lease.cpp lease_file.cpp lease_gate.cpp lease_line.cpp process_tree.cpp profile.cpp profile_files.cpp
          run_recorder.cpp telemetry.cpp telemetry_document.cpp
  PUBLIC kinevox_log kinevox_request
  PRIVATE kinevox_hub)
set_source_files_properties(telemetry.cpp PROPERTIES COMPILE_DEFINITIONS KINEVOX_VERSION="${PROJECT_VERSION}")

kinevox_library(jobs
  SOURCES diagnosis.cpp fit.cpp machine.cpp speech_service.cpp video_service.cpp worker.cpp
  PUBLIC kinevox_hub kinevox_sharing
  PRIVATE kinevox_text_encoding)
