find_package(CLI11 REQUIRED CONFIG)
find_package(CURL REQUIRED)
find_package(tomlplusplus REQUIRED CONFIG)

kinevox_library(cli
  SOURCES completion.cpp console.cpp doctor.cpp footage.cpp image.cpp jobs.cpp keys.cpp list.cpp local_run.cpp
          ltx_desktop.cpp main.cpp manual.cpp pieces.cpp progress.cpp ps.cpp pull.cpp qualify.cpp rm.cpp say.cpp
          say_captions.cpp say_io.cpp say_lines.cpp say_options.cpp serve.cpp serve_config.cpp serve_settings.cpp
          stop.cpp table.cpp talk.cpp transcribe.cpp version.cpp video.cpp voices.cpp client/job_watch.cpp
          client/job_words.cpp client/remote_job.cpp client/server_client.cpp client/speech.cpp client/venue.cpp
          client/visual.cpp qualify/checks.cpp qualify/clip_size.cpp qualify/ffprobe.cpp qualify/known_runs.cpp
          qualify/own_server.cpp qualify/program.cpp qualify/scratch_folder.cpp qualify/summary.cpp qualify/trial.cpp
          visual/here.cpp visual/options.cpp visual/report.cpp visual/run.cpp
  PUBLIC kinevox_server kinevox_text_encoding CLI11::CLI11 CURL::libcurl tomlplusplus::tomlplusplus)

add_executable(kinevox json_loops.cpp)  # Ahead of every library: see there.
target_link_libraries(kinevox PRIVATE kinevox_cli)
target_compile_options(kinevox PRIVATE -O2)
add_dependencies(kinevox kinevox-worker-torch kinevox-worker-mlx)

# The engines' versions are those of their wheels. A build under sanitizers has no engine of its own.
foreach(engine TORCH MLX)
  set_property(SOURCE version.cpp APPEND PROPERTY COMPILE_DEFINITIONS KINEVOX_${engine}_VERSION="${${engine}_VERSION}")
endforeach()

# Git adds a line to this log whenever HEAD moves.
execute_process(COMMAND git -C ${PROJECT_SOURCE_DIR} rev-parse --path-format=absolute --git-path logs/HEAD
                OUTPUT_VARIABLE head_log OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT EXISTS "${head_log}")
  set(head_log "")
endif()
set(write_commit ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/commit.h
                 -P ${PROJECT_SOURCE_DIR}/cmake/Commit.cmake)
execute_process(COMMAND ${write_commit})  # Now too, since the linter builds nothing.
add_custom_command(OUTPUT commit.h COMMAND ${write_commit} DEPENDS ${head_log} VERBATIM)
set_source_files_properties(version.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR} OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/commit.h)

# This code runs once and briefly, and optimising CLI11 is most of the time that each file takes to compile.
target_compile_options(kinevox_cli PRIVATE -O0)
