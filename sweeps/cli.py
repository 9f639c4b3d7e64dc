"""The `banditsweep` command."""

import argparse
import gc
import os
import shlex
import signal
import sys
import textwrap
import warnings
from typing import Any, NoReturn

import banditsweep
from banditsweep.engine.errors import SweepError
from banditsweep.keys import GROUPS, KEYS
from banditsweep.presets import options

REFUSED, UNFINISHED, INTERRUPTED = 2, 3, 130

_EXAMPLES = """\
examples:
  banditsweep run
  banditsweep run experiment=beta delta='range(0.05,0.95,0.05)' m0=11,4000 family=bernoulli,beta
  banditsweep run experiment=regret algorithm=alg,etc policy=ucb,ts_beta alpha=0.1,0.5 horizon=1e6
  banditsweep run experiment=finite family=pareto score=median horizon=1e12 \\
      arms='[{shape:0.8,scale:1},{shape:1,scale:2}]'
  banditsweep run study.yaml rtol=0.01 --dry-run
"""


def _reference() -> str:
    presets = [f"  {name:<17} {about}" for name, about in options("experiment").items()]
    groups = [f"  {group:<17} {', '.join(options(group))}, or your own file.Class" for group in GROUPS]
    keys = [f"  {name:<17} {key.meaning}" for name, key in KEYS.items()]
    wrapped = [textwrap.fill(line, 100, subsequent_indent=" " * 20) for line in groups + keys]
    return "\n".join(
        [
            _EXAMPLES,
            "presets (experiment=NAME):",
            *presets,
            "",
            "keys (sweep with a,b or range(start,stop,step) or glob(*)):",
            *wrapped,
        ]
    )


def _parser() -> argparse.ArgumentParser:
    shared: dict[str, Any] = {"epilog": _reference(), "formatter_class": argparse.RawDescriptionHelpFormatter}
    parser = argparse.ArgumentParser(
        "banditsweep", description="Fast, resumable Monte Carlo sweeps for bandit research.", **shared
    )
    parser.add_argument("--version", action="version", version=banditsweep.__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="run a sweep; by default, the paper's Figure 1", **shared)
    run.add_argument("words", nargs="*", metavar="[FILE.yaml] key=value")
    run.add_argument(
        "--dry-run", "-n", action="store_true", help="print the grid, its size and its cost, and stop"
    )
    run.add_argument("-m", "--multirun", action="store_true", help="accepted, and changes nothing")
    resume = commands.add_parser(
        "resume", help="finish a folder's last request; the budget and backend may change"
    )
    resume.add_argument("folder")
    resume.add_argument("words", nargs="*", metavar="key=value")
    commands.add_parser("status", help="say how far a sweep has come, also while it runs").add_argument(
        "folder"
    )
    report = commands.add_parser("report", help="write the results, figures and report from what is stored")
    report.add_argument("folder")
    report.add_argument("--all", action="store_true", help="cover every cell ever stored in the folder")
    report.add_argument("--table", choices=["markdown", "latex"], help="print the main table in this form")
    merge = commands.add_parser("merge", help="gather other folders' blocks into one folder")
    merge.add_argument("folder")
    merge.add_argument("sources", nargs="+")
    return parser


def _dry_run(words: list[str]) -> int:
    from banditsweep.grammar import read_arguments
    from banditsweep.plan import idle_key_warnings, make_plan
    from banditsweep.request import make_request
    from banditsweep.summary import describe_plan

    request = make_request(read_arguments(words))
    plan = make_plan([request])
    print(describe_plan(plan, idle_key_warnings(plan.requests, plan.cells)))
    print(f"folder: {request.settings.get('out') or request.default_folder}")
    return 0


def _status(path: str) -> int:
    from banditsweep.folder import Folder
    from banditsweep.summary import describe_status

    folder = Folder(path)
    manifest = folder.manifest()
    with folder.journal() as journal:
        text, finished = describe_status(manifest.cells or banditsweep.load(path).cells, journal)
    print(*(request["command"][:400] for request in manifest.requests), text, sep="\n")
    return 0 if finished else UNFINISHED


def _report(arguments: argparse.Namespace) -> int:
    sweep = banditsweep.load(arguments.folder)
    report = sweep.report(arguments.all)
    if arguments.table:
        rows = banditsweep.tables.headline(sweep.all_results if arguments.all else sweep.results)
        print(getattr(banditsweep.tables, arguments.table)(rows))
    else:
        print(report)
    return 0


def _sweep(arguments: argparse.Namespace) -> int:
    from banditsweep.grammar import read_arguments
    from banditsweep.summary import print_table

    if arguments.command == "merge":
        sweep = banditsweep.merge(arguments.folder, *arguments.sources)
    elif arguments.command == "resume":
        sweep = banditsweep.resume(arguments.folder, **read_arguments(arguments.words))
    else:
        sweep = banditsweep.run(**read_arguments(arguments.words))
    print_table(sweep.results)
    written = [name for name in ("results.csv", "figures", "report.html") if (sweep.path / name).exists()]
    print(f"\nIn {sweep.path}: {', '.join(written)}")
    if sweep.finished or arguments.command == "merge":
        return 0
    print(f"unfinished; to go on: banditsweep resume {shlex.quote(str(sweep.path))}", file=sys.stderr)
    return UNFINISHED


def execute(words: list[str]) -> int:
    """Run a command, and return its exit status."""
    parser = _parser()
    arguments, rest = parser.parse_known_args(words or ["--help"])
    if any(word.startswith("-") for word in rest) or (rest and "words" not in arguments):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    arguments.words = getattr(arguments, "words", []) + rest  # Flags may stand among the keys.
    try:
        if arguments.command == "status":
            return _status(arguments.folder)
        if arguments.command == "report":
            return _report(arguments)
        return _dry_run(arguments.words) if getattr(arguments, "dry_run", False) else _sweep(arguments)
    except SweepError as error:
        print(f"error: {error}", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt as interrupt:
        print(str(interrupt) or "interrupted", file=sys.stderr)
        return INTERRUPTED


def main() -> NoReturn:
    gc.set_threshold(100_000)  # Imports and wide grids make many objects and little garbage.
    warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        status = execute(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        status = 1
    # An abandoned kernel may still be running in its thread, and would crash an orderly exit.
    os._exit(status)
