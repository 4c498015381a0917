import io

import pytest

from rocsmith.triage.reading import triage


@pytest.fixture
def read(project):
    return lambda text: triage(
        io.BytesIO(text if isinstance(text, bytes) else text.encode()), project.targets
    )
