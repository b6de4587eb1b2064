add_executable(kinevox-worker-torch check.cpp compute_thread.cpp errand.cpp main.cpp speak.cpp survey.cpp video.cpp
               vitals.cpp)
target_link_libraries(kinevox-worker-torch PRIVATE kinevox_pipelines kinevox_ltx_pipeline
                      kinevox_media kinevox_text kinevox_engine_torch)
