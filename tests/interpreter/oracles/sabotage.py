"""Watching which handlers the decoder sends to the interpreter, and leaving one of them out."""

import struct
from contextlib import contextmanager
from unittest import mock

from rocsmith.device.interpreter import modes, usage
from rocsmith.device.interpreter.decoder import REQUEST, Decoder
from rocsmith.device.interpreter.micro_ops import OP_SIZE
from tests.interpreter.oracles.comparing import mismatches

_WORD = struct.Struct("<I")
_INSTRUCTION = struct.Struct(f"<2I{len(usage.NOTHING)}x")
_HARMLESS = "fence"
_BATCH = 32


def _starts_kernel(request):
    return REQUEST.unpack(request)[0] == modes.STARTING


def _ops_in(reply):
    """Yield the offset of each op. An op starts with its handler's number."""
    offset = _WORD.size
    while offset < len(reply):
        _, count = _INSTRUCTION.unpack_from(reply, offset)
        offset += _INSTRUCTION.size
        yield from range(offset, offset + count * OP_SIZE, OP_SIZE)
        offset += count * OP_SIZE


@contextmanager
def _editing_replies(edit):
    sound = Decoder.reply

    def reply(decoder, request, disassembler):
        edited = bytearray(sound(decoder, request, disassembler))
        edit(decoder.handlers, request, edited)
        return bytes(edited)

    with mock.patch.object(Decoder, "reply", reply):
        yield


@contextmanager
def recording():
    """Yield a list that gains a set for each kernel: the names of the handlers that it uses."""
    used = []

    def record(handlers, request, reply):
        if _starts_kernel(request):
            used.append(set())
        numbers = {_WORD.unpack_from(reply, offset)[0] for offset in _ops_in(reply)}
        used[-1].update(name for name, handler in handlers.items() if handler.number in numbers)

    with _editing_replies(record):
        yield used


def dropping(names):
    """Return a context in which the nth kernel to start runs without the nth named handler."""
    waiting, victim = iter(names), None

    def drop(handlers, request, reply):
        nonlocal victim
        if _starts_kernel(request):
            victim = handlers[next(waiting)]
        for offset in _ops_in(reply):
            if _WORD.unpack_from(reply, offset)[0] == victim.number:
                _WORD.pack_into(reply, offset, handlers[_HARMLESS].number)

    return _editing_replies(drop)


def missed(runner, trials):
    """Run (handler, launch) pairs, each without its handler. Return those whose launch fails."""
    found = set()
    while trials:
        batch = trials[:_BATCH]
        with dropping(name for name, _ in batch):
            case, outputs = runner.run([launch for _, launch in batch])
        for (name, launch), words in zip(batch, outputs, strict=False):
            if mismatches(launch.kernel, words, launch.expected):
                found.add(name)
        done = len(outputs)
        # A timeout may be the fault of earlier launches, so this one is then retried first in a
        # batch.
        if done < len(batch) and (case.exit_status is not None or done == 0):
            found.add(batch[done][0])
            done += 1
        trials = trials[done:]
    return found
