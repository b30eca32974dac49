project('shaders')
glslc = find_program('glslc-spirv')

foreach name : ['quad.vert', 'quad.frag']
  custom_target(
    input: 'shaders' / name,
    output: name + '.spv',
    depfile: name + '.d',
    command: [glslc, '-O', '--target-env=vulkan1.1', '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
