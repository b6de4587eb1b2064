find_package(Threads REQUIRED)

kinevox_library(cpu_kernels
  SOURCES attention.cpp gguf.cpp kernels.cpp panels.cpp portable.cpp product.cpp quantize.cpp sample.cpp shorts.cpp threads.cpp
  PRIVATE Threads::Threads)
set_target_properties(kinevox_cpu_kernels PROPERTIES UNITY_BUILD OFF)  # Their headers are light.
set(tuning -O3 -fopenmp-simd -ffp-contract=fast -fno-math-errno -fno-trapping-math)
target_compile_options(kinevox_cpu_kernels PRIVATE ${tuning})

# instruction_set(NAME SOURCE FLAGS...) compiles the kernels once more, for processors that have these features.
function(instruction_set name source)
  add_library(kinevox_${name} OBJECT ${source})
  target_include_directories(kinevox_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(kinevox_${name} PRIVATE ${tuning} ${ARGN})
  target_sources(kinevox_cpu_kernels PRIVATE $<TARGET_OBJECTS:kinevox_${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  instruction_set(avx2 avx2.cpp -mavx2 -mfma)
  instruction_set(avx512 avx512.cpp -mavx512f -mavx512bw -mavx512vl -mavx512vnni -mfma)
  instruction_set(short_avx2 short_x86.cpp -mavx2 -mfma)
  instruction_set(short_avx512 short_x86.cpp -mavx512f -mavx512bw -mavx512vl -mavx512vnni -mfma)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  instruction_set(neon neon.cpp)
  instruction_set(neon_dot neon.cpp -march=armv8.2-a+dotprod -DKINEVOX_NEON_DOT)
endif()
