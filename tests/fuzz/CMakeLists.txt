# The fuzz targets as a project of their own, for Clang on Linux. It compiles only the parsers, and has no engine.
cmake_minimum_required(VERSION 3.25)
project(kinevox_fuzz LANGUAGES CXX)

cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
include(${PROJECT_SOURCE_DIR}/cmake/Targets.cmake)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Poco REQUIRED CONFIG COMPONENTS Net)
pkg_check_modules(TEXT REQUIRED IMPORTED_TARGET icu-i18n icu-uc md4c libxml-2.0 libzip)
link_libraries(fmt::fmt nlohmann_json::nlohmann_json Poco::Net PkgConfig::TEXT)
include_directories(${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)

# Without optimisation, since compiling is most of the cost of a brief run.
set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow)
add_compile_options(${sanitizers} -fno-sanitize-recover=all -O0 -gline-tables-only -ffunction-sections)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
# What no target can reach is dropped, so its own needs do not have to be compiled.
add_link_options(${sanitizers} -fuse-ld=lld -Wl,--gc-sections,--as-needed)

function(sources_in folder)
  list(TRANSFORM ARGN REPLACE ".+" ${PROJECT_SOURCE_DIR}/src/${folder}/\\0.cpp)
  target_sources(parsers PRIVATE ${ARGN})
endfunction()

add_library(parsers STATIC harness.cpp host_tensors.cpp mapping_guard.cpp)
target_precompile_headers(parsers PRIVATE
  <algorithm> <chrono> <filesystem> <functional> <map> <memory> <optional> <set> <stop_token> <variant> <vector>
  <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)
sources_in(base config error files gguf_file held_file interrupt numbers platform/linux sockets wording)
sources_in(request audio_format book_fields book_request captions clip_fields cloud fields image_fields image_rules
  placement script_marks speech speech_fields talk_fields video video_checks video_fields video_quantization video_words)
sources_in(weights gguf onnx/graph onnx/piper_voice pickle pickled_tensor safetensors torch_file torch_view zip)
sources_in(text abbreviations blocks bpe cleaner emoji encoding fragments gemma_tokenizer gguf_tokenizer html
  inline_markup merges paragraphs regex sentences tokenizer_json unicode utf16_guess utf8 vocabulary)
sources_in(text/documents archive epub headings manuscript xhtml xml)
sources_in(hub safetensors_header)
sources_in(jobs profile)
sources_in(server/http body connection form frame head json_body multipart request syntax)

file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
foreach(source IN LISTS targets)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE parsers)
  target_precompile_headers(${name} REUSE_FROM parsers)
endforeach()
