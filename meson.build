project(
  'nbfast', 'c', 'cython',
  meson_version: '>=1.5',
  default_options: ['buildtype=release', 'c_std=c11'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')
msvc = cc.get_argument_syntax() == 'msvc'

# NumPy's headers differ by platform, so a cross file names those of its target.
numpy_include = meson.get_external_property('numpy-include-dir', '')
if numpy_include == ''
  numpy_include = run_command(py, '-c', 'import numpy; print(numpy.get_include())', check: true).stdout().strip()
endif
numpy = declare_dependency(compile_args: ['-I' + numpy_include, '-DNPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION'])

checked = get_option('bounds_checks') ? 'True' : 'False'
add_project_arguments(
  '-I', meson.project_source_root() / 'src',
  '-X', 'boundscheck=' + checked, '-X', 'initializedcheck=' + checked,
  '-X', 'wraparound=False', '-X', 'cdivision=True', '-X', 'auto_pickle=False', '-X', 'freethreading_compatible=True',
  language: 'cython',
)
# Only the multiply-adds that the kernels spell out are fused, so a row scores the same alone and in a batch.
add_project_arguments(cc.get_supported_arguments('-ffp-contract=off', '-fno-math-errno'), language: 'c')
# Scratch memory holds doubles, floats and integers in turn.
add_project_arguments(cc.get_supported_arguments('-fno-strict-aliasing'), language: 'c')

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': msvc ? ['/arch:AVX2'] : ['-mavx2', '-mfma'],
    'avx512': msvc ? ['/arch:AVX512'] : ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl', '-mfma'],
  }
elif host_machine.cpu_family() == 'aarch64'
  instruction_sets += {'neon': []}
endif

foreach name, flags : instruction_sets
  py.extension_module(
    '_kernels_' + name, 'src/kernels/kernels.pyx',
    cython_args: ['--module-name', 'nbfast._kernels_' + name],
    c_args: flags + ['-DNBFAST_' + name.to_upper()],
    include_directories: ['src', 'src/kernels'],
    dependencies: cc.find_library('m', required: false),
    subdir: 'nbfast', install: true,
  )
endforeach

# Cython's runtime for memoryviews and functions is compiled once, and not into every module.
runtime = custom_target(
  output: 'runtime.c',
  command: meson.get_compiler('cython').cmd_array() + ['-X', 'freethreading_compatible=True', '--generate-shared=@OUTPUT@'],
)
py.extension_module('runtime', runtime, subdir: 'nbfast/_core', install: true)

# These are built for the oldest CPU.
core_modules = {
  '': ['dispatch', 'live', 'predictor', 'state'],
  'boosting': ['booster', 'features', 'network', 'tuning'],
  'families': [
    'arithmetic', 'categories', 'code_book', 'code_table', 'codes', 'counting', 'counts', 'family', 'measurements',
    'moments', 'other_kinds', 'prior', 'rows', 'sums',
  ],
  'reading': ['arrow', 'cell_readers', 'fillings', 'frame_reader', 'labels', 'object_columns', 'row_reader'],
  'scoring': [
    'correction_lookup', 'endings', 'explainers', 'ranking', 'scorer', 'screen', 'slots', 'tables', 'term_odds',
    'text_odds',
  ],
  'text': [
    'analyzer', 'cells', 'corrections', 'formula', 'learner', 'lifts', 'stop_words', 'text_family', 'text_scorer',
    'texts', 'tokenizer', 'vocabulary',
  ],
}
foreach folder, names : core_modules
  foreach name : names
    path = 'nbfast/_core' / folder / name
    py.extension_module(
      name, 'src' / path + '.pyx',
      cython_args: ['--module-name', path.replace('/', '.'), '--shared=nbfast._core.runtime'],
      include_directories: ['src', 'src/nbfast/_core'],
      dependencies: numpy,
      subdir: 'nbfast/_core' / folder, install: true,
    )
  endforeach
endforeach

caches = ['__pycache__']
packages = [
  '_auto', '_auto/boosting', '_auto/networks', '_cli', '_columns', '_core', '_core/boosting', '_core/families',
  '_core/reading', '_core/scoring', '_core/text', '_drift', '_estimators', '_export', '_input', '_io', '_model',
  '_plan', '_serving', '_statistics', '_storage', '_text', '_util',
]
foreach package : packages
  caches += package / '__pycache__'
endforeach
install_subdir(
  'nbfast',
  install_dir: py.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_directories: caches,
)
