"""The program. Its start is short, as a release with nothing to do takes about a second."""

import gc


def run() -> None:
    # Importing makes many objects and no garbage.
    gc.disable()
    from rocsmith.cli import main

    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    try:
        main()
    finally:
        gc.freeze()  # Python would look through every object once more as it ends.


if __name__ == "__main__":
    run()
