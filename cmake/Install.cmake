# What `cmake --install` puts under a prefix. lib/kinevox has the build's own layout, so the programs find each other as
# they do there, and the wheels' libraries keep their places, since they find each other by relative paths.

set(root lib/kinevox)
set(doc share/doc/kinevox)
cmake_path(SET mlx_wheels NORMALIZE ${MLX_DIR}/../../../..)

if(APPLE)
  set(origin @loader_path)
else()
  set(origin $ORIGIN)
endif()
set(programs kinevox kinevox-worker-torch kinevox-worker-mlx)
set_target_properties(kinevox PROPERTIES INSTALL_RPATH ${origin}/../lib)
set_target_properties(kinevox-worker-torch PROPERTIES INSTALL_RPATH "${origin}/../torch/lib;${origin}/../lib")
set_target_properties(kinevox-worker-mlx PROPERTIES INSTALL_RPATH "${origin}/../mlx/lib;${origin}/../lib")
install(TARGETS ${programs} DESTINATION ${root}/bin)

install(DIRECTORY ${mlx_wheels}/mlx/lib DESTINATION ${root}/mlx PATTERN cmake EXCLUDE)
install(DIRECTORY ${mlx_wheels}/mlx_cpu.libs DESTINATION ${root} OPTIONAL)

set(unwanted "/lib(torch_python|shm|torch_global_deps|checkpoint|nvperf_|pcsamplingutil)[^/]*$")
if(TARGET kinevox-cuda AND EXISTS ${KINEVOX_WHEELS}/nvidia/cudnn)
  set_target_properties(kinevox-cuda PROPERTIES INSTALL_RPATH "$ORIGIN/../torch/lib;$ORIGIN/../nvidia/cu13/lib")
  install(TARGETS kinevox-cuda DESTINATION ${root}/lib)
else()
  string(APPEND unwanted "|/lib(torch_cuda|c10_cuda|torch_nvshmem|caffe2_nvrtc)[^/]*$")
endif()
file(GLOB libraries RELATIVE ${KINEVOX_WHEELS} LIST_DIRECTORIES false
     ${KINEVOX_WHEELS}/torch/lib/*.so* ${KINEVOX_WHEELS}/torch/lib/*.dylib ${KINEVOX_WHEELS}/nvidia/*/lib/*.so*)
list(FILTER libraries EXCLUDE REGEX ${unwanted})
foreach(library IN LISTS libraries)
  cmake_path(GET library PARENT_PATH folder)
  install(FILES ${KINEVOX_WHEELS}/${library} DESTINATION ${root}/${folder})
endforeach()

install(FILES README.md SECURITY.md LICENSE THIRD_PARTY.md DESTINATION ${doc})
install(DIRECTORY docs DESTINATION ${doc})
file(GLOB wheels ${KINEVOX_WHEELS}/torch-*.dist-info ${KINEVOX_WHEELS}/nvidia_*.dist-info ${mlx_wheels}/mlx*.dist-info)
foreach(wheel IN LISTS wheels)
  cmake_path(GET wheel STEM LAST_ONLY name)
  install(DIRECTORY ${wheel}/ DESTINATION ${doc}/licenses/${name} FILES_MATCHING REGEX "/(LICENSE|License|NOTICE)[^/]*$")
endforeach()

install(FILES packaging/completion/kinevox.bash DESTINATION share/bash-completion/completions RENAME kinevox)
install(FILES packaging/completion/kinevox.zsh DESTINATION share/zsh/site-functions RENAME _kinevox)
install(FILES packaging/completion/kinevox.fish DESTINATION share/fish/vendor_completions.d)
install(CODE "set(program [[${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kinevox]])")
install(SCRIPT cmake/InstallForPrefix.cmake)
