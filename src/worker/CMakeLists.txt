add_library(kinevox_worker OBJECT check.cpp compute_thread.cpp errand.cpp main.cpp speak.cpp survey.cpp video.cpp
            vitals.cpp)
target_link_libraries(kinevox_worker PUBLIC kinevox_pipelines kinevox_ltx_pipeline kinevox_media kinevox_text)

foreach(engine torch mlx)
  add_executable(kinevox-worker-${engine})
  target_link_libraries(kinevox-worker-${engine} PRIVATE kinevox_worker kinevox_engine_${engine})
endforeach()
