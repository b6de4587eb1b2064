add_executable(lease-peer lease_peer.cpp)
target_link_libraries(lease-peer PRIVATE kinevox_sharing)
set_target_properties(lease-peer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

kinevox_test(sharing SOURCES lease_test.cpp telemetry_test.cpp LIBRARIES kinevox_sharing)
configure_file(lease_peer.py ${PROJECT_BINARY_DIR}/tests/lease_peer.py COPYONLY)
add_dependencies(sharing-tests lease-peer)

add_executable(metal-stand-in metal_stand_in.cpp)
target_link_libraries(metal-stand-in PRIVATE kinevox_request)
set_target_properties(metal-stand-in PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

kinevox_test(jobs
  SOURCES devices_test.cpp diagnosis_test.cpp fit_test.cpp mac_test.cpp models_test.cpp router_test.cpp speech_length_test.cpp
          worker_pool_test.cpp
  LIBRARIES kinevox_jobs)
add_dependencies(jobs-tests metal-stand-in)
kinevox_test(book_jobs SOURCES book_request_test.cpp piece_store_test.cpp LIBRARIES kinevox_jobs)

find_package(SQLite3 REQUIRED)
kinevox_test(queue SOURCES queue_crash_test.cpp queue_faults_test.cpp queue_model_test.cpp queue_steering_test.cpp queue_test.cpp
  LIBRARIES kinevox_queue SQLite::SQLite3)
kinevox_test(worker_handle SOURCES worker_test.cpp LIBRARIES kinevox_worker_handle)
