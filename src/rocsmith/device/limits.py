"""Detecting `ulimit` settings under which the virtual GPU cannot work."""

import resource

from rocsmith.errors import MachineError

_ON_ADDRESSES = {resource.RLIMIT_AS: "-v", resource.RLIMIT_DATA: "-d"}
_MEMORY_FILE_SIZE = 1 << 62  # As in files.c.


def check_file_size() -> None:
    if 0 <= (limit := resource.getrlimit(resource.RLIMIT_FSIZE)[0]) < _MEMORY_FILE_SIZE:
        raise MachineError(
            f"The virtual GPU cannot start, as `ulimit -f` limits a file to {limit:,} bytes.",
            fix="Run `ulimit -f unlimited`. The card's memory is a sparse file that takes no disk.",
        )


def blame_address_limit(failure: str) -> None:
    """Raise if the address space has a limit, as that would explain the failure."""
    for kind, option in _ON_ADDRESSES.items():
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            raise MachineError(
                f"{failure} `ulimit {option}` limits a process to {limit >> 10:,} KiB.",
                fix=f"Run `ulimit {option} unlimited`. The runtime reserves many gigabytes of "
                "addresses, which take no memory.",
            )
