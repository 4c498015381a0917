"""A card as a PCI and DRM device in /sys, which is where libdrm and the SMI libraries find it."""

from rocsmith.device.cards import VENDOR, VirtualCard

_DRM_MAJOR = 226  # Also in nodes.c.
_GTT_OF_A_CARD = 32 << 30  # Also in drm.c.


def drm_nodes(card: VirtualCard) -> dict[str, int]:
    """Return the minor number of each of a card's files in /dev/dri."""
    return {f"card{card.index}": card.index, f"renderD{card.render_node}": card.render_node}


def files(card: VirtualCard) -> dict[str, str]:
    """Return the text of each file, by its path below /sys."""
    lines = {
        "vendor": f"{VENDOR:#06x}",
        "device": f"{card.device_id:#06x}",
        "revision": f"{card.revision:#04x}",
        "subsystem_vendor": f"{VENDOR:#06x}",
        "subsystem_device": f"{card.device_id:#06x}",
        "class": "0x030000",
        "uevent": f"DRIVER=amdgpu\nPCI_ID={VENDOR:04X}:{card.device_id:04X}\n"
        f"PCI_SLOT_NAME={card.pci_address}",
        "unique_id": f"{card.unique_id:016x}",
        "numa_node": "-1",
        "power/runtime_status": "active",
    }
    for kind, size in _memories(card).items():
        lines |= {f"mem_info_{kind}_total": str(size), f"mem_info_{kind}_used": "0"}
    lines |= {f"drm/{name}/dev": f"{_DRM_MAJOR}:{n}" for name, n in drm_nodes(card).items()}
    return {f"{_folder_of(card)}/{path}": f"{line}\n" for path, line in lines.items()}


def links(card: VirtualCard) -> dict[str, str]:
    """Return what each symbolic link leads to. Both are paths below /sys."""
    folder = _folder_of(card)
    found = {
        f"bus/pci/devices/{card.pci_address}": folder,
        f"bus/pci/drivers/amdgpu/{card.pci_address}": folder,
        f"{folder}/subsystem": "bus/pci",
        f"{folder}/driver": "bus/pci/drivers/amdgpu",
    }
    for name, minor in drm_nodes(card).items():
        node = f"{folder}/drm/{name}"
        found[f"class/drm/{name}"] = found[f"dev/char/{_DRM_MAJOR}:{minor}"] = node
        found[f"{node}/device"] = folder
    return found


def _folder_of(card: VirtualCard) -> str:
    return f"devices/pci0000:00/{card.pci_address}"


def _memories(card: VirtualCard) -> dict[str, int]:
    """Return the size of each kind of memory. An APU's VRAM is only what is reserved for it."""
    vram = card.reserved_memory if card.is_apu else card.memory
    gtt = card.memory if card.is_apu else _GTT_OF_A_CARD
    return {"vram": vram, "vis_vram": vram, "gtt": gtt} if vram else {"gtt": gtt}
