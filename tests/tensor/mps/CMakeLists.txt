add_executable(mps-tests mps_test.cpp)
target_link_libraries(mps-tests PRIVATE kinevox_test_parity kinevox_engine_torch GTest::gmock_main)
target_compile_options(mps-tests PRIVATE -O0)
set_target_properties(mps-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME mps COMMAND mps-tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
if(APPLE)
  return()
endif()

add_library(mock-mps MODULE mock_device.cpp mock_kernels.cpp)
target_include_directories(mock-mps PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(mock-mps PRIVATE torch::cpu)
target_compile_options(mock-mps PRIVATE -O0)
target_compile_definitions(mock-mps PRIVATE
  NATIVE_FUNCTIONS="${KINEVOX_WHEELS}/torchgen/packaged/ATen/native/native_functions.yaml")

set(preload LD_PRELOAD=$<TARGET_FILE:mock-mps>)
set_tests_properties(mps PROPERTIES ENVIRONMENT ${preload})

# With the mock loaded, `metal` is among a suite's devices. The mock is slow, so each model runs only enough of its tests
# to reach all of its parts.
function(test_with_mock suite filter)
  add_test(NAME ${suite}-mps COMMAND ${suite}-tests --gtest_filter=${filter} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${suite}-mps PROPERTIES ENVIRONMENT ${preload}
                       FAIL_REGULAR_EXPRESSION "cannot be preloaded;Running 0 tests")
endfunction()

test_with_mock(tensor *)
test_with_mock(weights BlockStack.*:*Quantizing*)
test_with_mock(vibevoice */metal)
test_with_mock(qwen3_tts
  *Mlx*AsTheyAreStored/metal:*PaddingChanges*/metal:*SeveralChunks/metal:*Codec*/metal:*Encoders*/metal)
test_with_mock(ltx *LtxPipeline.MatchesWithImagesAndStreamedBlocks*)
test_with_mock(z_image *AnImageFromAPhoto*)
