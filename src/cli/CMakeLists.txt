find_package(CLI11 REQUIRED CONFIG)
find_package(CURL REQUIRED)
find_package(tomlplusplus REQUIRED CONFIG)

add_executable(kinevox json_loops.cpp  # First: see there.
                       console.cpp doctor.cpp list.cpp local_run.cpp main.cpp progress.cpp pull.cpp rm.cpp say.cpp
                       say_io.cpp say_options.cpp serve.cpp serve_config.cpp serve_settings.cpp
                       video.cpp video_options.cpp video_report.cpp voices.cpp
                       jobs.cpp ps.cpp stop.cpp table.cpp
                       client/job_watch.cpp client/job_words.cpp client/remote_job.cpp client/server_client.cpp
                       client/speech.cpp client/venue.cpp client/video.cpp
                       qualify.cpp qualify/checks.cpp qualify/clip_size.cpp qualify/ffprobe.cpp qualify/known_runs.cpp
                       qualify/own_server.cpp qualify/program.cpp qualify/scratch_folder.cpp qualify/summary.cpp
                       qualify/trial.cpp)
target_link_libraries(kinevox
  PRIVATE kinevox_server kinevox_text_encoding CLI11::CLI11 CURL::libcurl tomlplusplus::tomlplusplus)
add_dependencies(kinevox kinevox-worker-torch kinevox-worker-mlx)
set_source_files_properties(doctor.cpp main.cpp PROPERTIES COMPILE_DEFINITIONS KINEVOX_VERSION="${PROJECT_VERSION}")

# This code runs once and briefly, and optimising CLI11 is most of the time that each file takes to compile.
target_compile_options(kinevox PRIVATE -O0)
set_source_files_properties(json_loops.cpp PROPERTIES COMPILE_OPTIONS -O2)
