"""The names of MIOpen's databases."""

from rocsmith.spec.targets import Target


def device_id(target: Target) -> str:
    return f"{target.name}_xnack" if target.xnack else target.name


def card_id(target: Target) -> str:
    """The stem for one compute-unit count: gfx1030_36, or gfx90a68 with the count in hex."""
    count = target.multiprocessors
    return f"{device_id(target)}_{count}" if count <= 64 else f"{device_id(target)}{count:x}"


def kernel_db_names(target: Target) -> tuple[str, str]:
    """What MIOpen looks for. It uses only the first that it finds."""
    return f"{card_id(target)}.kdb", f"{device_id(target)}.kdb"
