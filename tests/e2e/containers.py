"""Running programs in a real container."""

from rocsmith.check.running.diagnosis import Run
from rocsmith.check.workloads.cases import judge
from rocsmith.device import binaries, probe, trace, virtual
from rocsmith.device.observed import Trace
from rocsmith.process import Finished


def run(engine, image, command, **options):
    container = engine.containers.create(image, command, **{"network_mode": "none"} | options)
    try:
        container.start()
        return Finished(container.wait()["StatusCode"], container.logs().decode())
    finally:
        container.remove(force=True, v=True)


def run_workload(engine, image, services, subject, target, workload, variables=None, **options):
    command = probe.workload_command(subject, workload)
    done = run_on_virtual_gpu(
        engine, image, services, subject, target, command=command, variables=variables, **options
    )
    return judge(workload.name, target, [done])


def run_on_virtual_gpu(
    engine, image, services, subject, target, command, variables=None, volumes=(), **options
):
    """Run a command in a container that has the virtual GPU. `subject` has the image's files."""
    with services.cache.scratch() as folder:
        for name in ("device", "trace"):
            (folder / name).mkdir()
            (folder / name).chmod(0o777)
        virtual.write_device(folder / "device", virtual.VirtualGpu(target), {})
        listed = services.cache.text_file("ld.so.preload", virtual.preload_list(subject.tree))
        done = run(
            engine,
            image,
            command,
            environment=variables,
            volumes=[
                *volumes,
                f"{binaries.built(services.cache, services.sandboxes)}:{virtual.BINARIES}:ro",
                f"{listed}:{virtual.PRELOAD_LIST}:ro",
                *(f"{folder / name}:{virtual.TOP}/{name}" for name in ("device", "trace")),
            ],
            **options,
        )
        seen = Trace("compiled", (target,))
        trace.read(folder / "trace", seen, subject.tree, served={}, locate=None)
        return Run("", done, seen)
