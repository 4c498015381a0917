"""The tests of rocsmith."""

import os

# rocsmith wraps its messages to $COLUMNS, and the tests look for whole sentences.
os.environ.pop("COLUMNS", None)
