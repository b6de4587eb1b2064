kinevox_library(sharing
  SOURCES lease.cpp lease_file.cpp lease_gate.cpp lease_line.cpp process_tree.cpp profile.cpp profile_files.cpp
          run_recorder.cpp telemetry.cpp telemetry_document.cpp worker_status.cpp
  PUBLIC kinevox_log kinevox_request
  PRIVATE kinevox_hub)

kinevox_library(worker_handle
  SOURCES text_feed.cpp worker.cpp worker_lost.cpp worker_process.cpp
  PUBLIC kinevox_request)

find_library(UNISTRING unistring REQUIRED)  # libcurl loads it anyway, and ICU would slow every start.
kinevox_library(jobs
  SOURCES capabilities.cpp diagnosis.cpp fit.cpp image_service.cpp input_check.cpp listener.cpp machine.cpp models.cpp
          render_seat.cpp reports.cpp router.cpp runtime.cpp speech_choice.cpp speech_length.cpp speech_memory.cpp
          speech_seat.cpp speech_service.cpp talk_service.cpp video_service.cpp wav_header.cpp worker_pool.cpp
          book/checker.cpp book/events.cpp book/fingerprint.cpp book/piece.cpp book/piece_store.cpp book/plan.cpp
          book/report.cpp book/service.cpp book/session.cpp book/state.cpp book/takes.cpp book/voice.cpp
          cloud/clip.cpp cloud/embeddings.cpp cloud/outline.cpp cloud/receipt.cpp enhancer_choice.cpp talk_subtitles.cpp
          voices/name.cpp voices/record.cpp voices/service.cpp voices/store.cpp voices/voiced_request.cpp
  PUBLIC kinevox_hub kinevox_sharing kinevox_worker_handle
  PRIVATE kinevox_queue kinevox_text_encoding ${UNISTRING})
find_path(UNISTRING_INCLUDE_DIR uninorm.h REQUIRED)
target_include_directories(kinevox_jobs SYSTEM PRIVATE ${UNISTRING_INCLUDE_DIR})

find_package(SQLite3 REQUIRED)
kinevox_library(queue
  SOURCES change_log.cpp database.cpp ids.cpp job.cpp job_attempt.cpp job_board.cpp job_files.cpp job_ledger.cpp
          job_record.cpp job_table.cpp private_files.cpp queue.cpp schema.cpp store.cpp uploads.cpp word_search.cpp
  PUBLIC kinevox_base
  PRIVATE kinevox_log SQLite::SQLite3 ${UNISTRING})
target_include_directories(kinevox_queue SYSTEM PRIVATE ${UNISTRING_INCLUDE_DIR})
