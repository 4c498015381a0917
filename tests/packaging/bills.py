"""Judging a release's bill of materials. The schema alone accepts junk purls and references."""

import json

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL

from rocsmith.formats.tree import is_regular, walk
from rocsmith.subjects import images, packages


def check_bill(services, out):
    text = next(out.glob("*.cdx.json")).read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    bill = json.loads(text)
    components = bill["components"]
    references = [
        component["bom-ref"] for component in (bill["metadata"]["component"], *components)
    ]
    assert len(set(references)) == len(references)
    assert {entry["ref"] for entry in bill["dependencies"]} == set(references)
    assert {on for entry in bill["dependencies"] for on in entry["dependsOn"]} == set(
        references[1:]
    )
    for component in (component for component in components if "purl" in component):
        assert PackageURL.from_string(component["purl"]).version == component["version"]
        assert component["hashes"]
        assert component["bom-ref"].startswith("image:") or component["licenses"]

    owned = {
        place["location"]
        for component in components
        for place in component.get("evidence", {}).get("occurrences", ())
    }
    trees = [
        packages.unpack(services.cache, services.sandboxes, path) for path in out.glob("*.deb")
    ]
    archives = (path for path in out.glob("*.tar") if ".recipes." not in path.name)
    trees += (images.from_archive(services.cache, path).tree.top for path in archives)
    shipped = set()
    for tree, path in ((top, path) for top in trees for path in walk(top) if is_regular(path)):
        with path.open("rb") as file:
            if file.read(4) == b"\x7fELF":
                shipped.add(f"/{path.relative_to(tree)}")
    assert shipped
    assert shipped - owned == set()
    return components
