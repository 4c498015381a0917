project('tally', 'cpp', version: '0.3.0', license: 'MIT')

hipcc = find_program('hipcc')
kernels = custom_target(
  input: 'src/tally.hip',
  output: 'tally.o',
  command: [hipcc, '-O2', '-fPIC', '-I', meson.current_source_dir() / 'include', '-c', '@INPUT@', '-o', '@OUTPUT@'],
)
runtime = meson.get_compiler('cpp').find_library('amdhip64')
headers = include_directories('include')
tally = shared_library('tally', kernels, dependencies: runtime, link_language: 'cpp', soversion: '0', install: true)
executable('tally-cli', 'src/main.cpp', include_directories: headers, link_with: tally, install: true)
install_headers('include/tally.h')

counts = executable('counts', 'tests/counts.cpp', include_directories: headers, link_with: tally)
test('few', counts, args: ['20'])
test('many', counts, args: ['1000'])
