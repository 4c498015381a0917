"""Shell text that makes CMake's FetchContent take the lock's copies. See FetchContent.cmake."""

from pathlib import Path

from rocsmith.spec.source import USED, VENDORED

_FOLDER = "$BUILDDIR/rocsmith-cmake"
_MODULE = Path(__file__).with_name("FetchContent.cmake").read_text(encoding="utf-8")

INITIAL_CACHE = f"{_FOLDER}/cache.cmake"
"""The file to give to `cmake -C`, after any -D."""

# CMAKE_MODULE_PATH reaches what is fetched before project(), but a project may reset it.
SET_UP = f"""\
mkdir -p "{_FOLDER}" && : >"{_FOLDER}/used"
cat >"{_FOLDER}/FetchContent.cmake" <<'END'
{_MODULE}END
cat >"{INITIAL_CACHE}" <<END
set(ROCSMITH_SOURCES [==[$PWD]==] CACHE INTERNAL "")
set(CMAKE_POLICY_DEFAULT_CMP0170 NEW CACHE STRING "")
set(CMAKE_MODULE_PATH \\${{CMAKE_MODULE_PATH}} [==[{_FOLDER}]==] CACHE STRING "" FORCE)
foreach(hook CMAKE_PROJECT_TOP_LEVEL_INCLUDES CMAKE_PROJECT_INCLUDE_BEFORE)
  set(\\${{hook}} [==[{_FOLDER}/FetchContent.cmake]==] CACHE STRING "")
endforeach()
END"""

RECORD_USE = f'[ ! -d {VENDORED} ] || sort -u "{_FOLDER}/used" >>"$DESTDIR/{USED}"'
