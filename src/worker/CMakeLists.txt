add_library(kinevox_worker OBJECT book.cpp bundle.cpp check.cpp compute_thread.cpp errand.cpp image.cpp main.cpp media.cpp speak.cpp
            survey.cpp turns.cpp video.cpp vitals.cpp whisper.cpp)
target_link_libraries(kinevox_worker PUBLIC kinevox_pipelines kinevox_ltx_pipeline kinevox_z_image_pipeline
                      kinevox_book_pipeline kinevox_media_book kinevox_ltx_prompt_services kinevox_ltx_depth kinevox_media kinevox_text kinevox_whisper_pipeline)

foreach(engine torch mlx)
  add_executable(kinevox-worker-${engine})
  target_link_libraries(kinevox-worker-${engine} PRIVATE kinevox_worker kinevox_engine_${engine})
endforeach()
