"""The value of the pytest fixture rocsmith_gpu."""

import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import pytest

from rocsmith.api.arguments import StrPath, joined
from rocsmith.api.commands import Rocsmith
from rocsmith.errors import RocsmithError, UsageError
from rocsmith.libraries.logs import without_chatter
from rocsmith.report.terminal import escaped
from rocsmith.results.result import Result

_LOG_LINES = 30
_TESTS_SHOWN = 20


def targets_to_test(config: pytest.Config) -> list[str]:
    """Return the targets that pytest's options ask for, as the fixture's parameters."""
    subject, gfx = config.option.rocsmith_subject[0], joined(config.option.rocsmith_gfx)
    api = Rocsmith(config.invocation_params.dir)
    try:
        if subject.startswith("stack:"):
            shards = api.shards(stack=subject.removeprefix("stack:"), gfx=gfx)
            return [str(target) for shard in shards for target in shard]
        if gfx is None:
            raise UsageError("--rocsmith-subject needs --rocsmith-gfx.")
        if gfx.strip().lower() == "all":
            return [str(target) for target in api.targets() if target.card]
        return list(map(str, api.targets(gfx)))
    except RocsmithError as error:
        pytest.fail(f"{error.message} {error.fix}".strip(), pytrace=False)


class GpuFixture:
    """One target of one subject. A method fails the test unless its result is a pass."""

    def __init__(self, config: pytest.Config, target: str) -> None:
        option, start = config.option, config.invocation_params.dir

        def located(word: str) -> str:
            """Make a path absolute, as a test may change the current folder."""
            return str(start / word) if (start / word).exists() else word

        self.target = target
        self._api, self._subject = Rocsmith(start), list(map(located, option.rocsmith_subject))
        self._base = option.rocsmith_base and located(option.rocsmith_base)
        self._machine = {"device": option.rocsmith_device, "beside": option.rocsmith_beside}

    def audit(self, **options: Any) -> Result:
        """Audit the subject. The options are those of Rocsmith.audit."""
        __tracebackhide__ = True
        return self._passed(self._api.audit, options)

    def smoke(self, *workloads: StrPath, **options: Any) -> Result:
        """Run workloads, or the default ones. The options are those of Rocsmith.smoke."""
        __tracebackhide__ = True
        return self._passed(self._api.smoke, {"workloads": workloads} | self._machine | options)

    def run(self, command: Sequence[StrPath], **options: Any) -> Result:
        """Run a program. The options are those of Rocsmith.run."""
        __tracebackhide__ = True
        return self._passed(self._api.run, {"command": command} | self._machine | options)

    def _passed(self, method: Callable[..., Result], options: Mapping[str, Any]) -> Result:
        __tracebackhide__ = True
        try:
            result = method(self._subject, **{"base": self._base, "gfx": self.target, **options})
        except RocsmithError as error:
            raise pytest.fail.Exception(
                f"{error.message}\n{error.fix}".strip(), pytrace=False
            ) from None
        if result.status != "pass":
            pytest.fail(escaped("\n".join(_explained(result, self.target))), pytrace=False)
        return result


def _explained(result: Result, target: str) -> Iterator[str]:
    yield f"{result.subject} on {target}: {result.status}"
    for found in result.findings:
        fix = textwrap.indent(found.fix, "  ")
        yield f"{found.severity}  {found.code}\n  {found.message}\n{fix}"
    for case in result.cases:
        if case.status not in {"fail", "not-run"}:
            continue
        yield f"{case.workload}: {case.status}. {case.reason}".rstrip()
        failed = [test for test in case.tests if test.status == "fail"]
        for test in failed[:_TESTS_SHOWN]:
            yield f"  {test.name}: fail\n{textwrap.indent(test.message, '    ')}"
        yield from (
            f"  {line[:300]}" for line in without_chatter(case.log).splitlines()[-_LOG_LINES:]
        )
    yield from result.evidence
