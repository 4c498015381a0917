"""Letting find_package find a library that has a folder for each target."""

import re
from collections.abc import Sequence

from rocsmith.results.sections import FinishedBuild
from rocsmith.spec.fields import LIBRARIES

_NAME = re.compile(r"([\w.+-]+?)(?:Config|-config)(?:Version|-version)?\.cmake")
_FORWARD = """\
# Takes the build for the first of the project's targets that is installed, or else any.
set(_rocsmith_found "")
foreach(_rocsmith_target ${{GPU_TARGETS}} ${{AMDGPU_TARGETS}} ${{CMAKE_HIP_ARCHITECTURES}} "gfx*")
  string(REGEX REPLACE ":.*" "" _rocsmith_target "${{_rocsmith_target}}")
  file(GLOB _rocsmith_more "${{CMAKE_CURRENT_LIST_DIR}}/../../${{_rocsmith_target}}/{path}")
  list(APPEND _rocsmith_found ${{_rocsmith_more}})
endforeach()
if(_rocsmith_found)
  list(GET _rocsmith_found 0 _rocsmith_found)
  get_filename_component(_rocsmith_found "${{_rocsmith_found}}" REALPATH)
  include("${{_rocsmith_found}}")
else()
  set(PACKAGE_VERSION_UNSUITABLE TRUE)
  set({name}_FOUND FALSE)
endif()
"""


def forwarding_configs(built: Sequence[FinishedBuild], package: str) -> dict[str, str]:
    """Return forwarding CMake configs, by their paths below the prefix.

    Their folders have the package's name too, to avoid those of the distribution's own library.
    """
    texts = {}
    for build in built:
        if not build.target:
            continue
        top = build.folder / "target" / LIBRARIES / build.target
        for file in sorted(top.glob("cmake/*/*.cmake")):
            path = str(file.relative_to(top))
            if (found := _NAME.fullmatch(file.name)) and re.fullmatch(r"[\w./+-]+", path):
                place = f"{LIBRARIES}/cmake/{found[1]}-{package}/{file.name}"
                texts[place] = _FORWARD.format(path=path, name=found[1])
    return texts
