"""Running the probe in a real container."""

from rocsmith.device import binaries, trace, virtual
from rocsmith.process import Finished
from rocsmith.smoke.cases import Run, judge


def run(engine, image, command, **options):
    container = engine.containers.create(image, command, network_mode="none", **options)
    try:
        container.start()
        return Finished(container.wait()["StatusCode"], container.logs().decode())
    finally:
        container.remove(force=True, v=True)


def run_workload(engine, image, machine, subject, target, workload, variables=None, **options):
    """`subject` has the same paths as the image."""
    device = binaries.virtual_runtime(machine, subject.tree.host(subject.hip_runtime))
    with machine.scratch() as folder:
        folder.chmod(0o777)
        done = run(
            engine,
            image,
            virtual.probe_command(subject, workload),
            environment=virtual.settings(target, subject)
            | {"ROCSMITH_TRACE": "/trace/events"}
            | (variables or {}),
            volumes=[
                f"{binaries.probe(machine)}:{virtual.PROBE}:ro",
                f"{device}:{subject.hip_runtime}:ro",
                f"{folder}:/trace",
            ],
            **options,
        )
        return judge(workload.name, target, [Run("", done, trace.read(folder / "events", target))])
