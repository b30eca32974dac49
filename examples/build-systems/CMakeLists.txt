cmake_minimum_required(VERSION 3.20)
project(shaders NONE)
find_program(GLSLC NAMES glslc-spirv REQUIRED)

foreach(name quad.vert quad.frag)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/shaders/${name})
  set(module ${CMAKE_CURRENT_BINARY_DIR}/${name}.spv)
  add_custom_command(
    OUTPUT ${module}
    COMMAND ${GLSLC} -O --target-env=vulkan1.1 -MD -MF ${module}.d ${source} -o ${module}
    DEPENDS ${source}
    DEPFILE ${module}.d
    VERBATIM)
  list(APPEND modules ${module})
endforeach()
add_custom_target(shaders ALL DEPENDS ${modules})
